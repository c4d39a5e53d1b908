export void gravity(uniform float softening, uniform const float position[], uniform const float mass[],
                    uniform float acceleration[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    const float x = position[3 * i];
    const float y = position[3 * i + 1];
    const float z = position[3 * i + 2];
    float ax = 0;
    float ay = 0;
    float az = 0;
    for (uniform int j = 0; j < n; j++) {
      const float dx = position[3 * j] - x;
      const float dy = position[3 * j + 1] - y;
      const float dz = position[3 * j + 2] - z;
      const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + softening);
      const float pull = mass[j] * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    acceleration[3 * i] = ax;
    acceleration[3 * i + 1] = ay;
    acceleration[3 * i + 2] = az;
  }
}

export void lennard_jones(uniform double cutoff, uniform const double x[], uniform const double y[],
                          uniform const double z[], uniform const int count[], uniform const int neighbour[],
                          uniform double force[], uniform int64 n, uniform int64 most) {
  for (uniform int i = 0; i < n; i++) {
    uniform const int* uniform list = neighbour + i * most;
    double fx = 0;
    double fy = 0;
    double fz = 0;
    foreach (k = 0 ... count[i]) {
      const int j = list[k];
      const double dx = x[i] - x[j];
      const double dy = y[i] - y[j];
      const double dz = z[i] - z[j];
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (and(r2 < cutoff * cutoff, j != i)) {
        const double inverse2 = 1 / r2;
        const double inverse6 = inverse2 * inverse2 * inverse2;
        const double strength = 48 * inverse6 * (inverse6 - 0.5d) * inverse2;
        fx += strength * dx;
        fy += strength * dy;
        fz += strength * dz;
      }
    }
    force[3 * i] = reduce_add(fx);
    force[3 * i + 1] = reduce_add(fy);
    force[3 * i + 2] = reduce_add(fz);
  }
}

static inline void move(uniform float dt, uniform float side, float& position, float& velocity) {
  const float moved = position + velocity * dt;
  position = select(moved < 0, -moved, select(moved > side, 2 * side - moved, moved));
  velocity = select(or(moved < 0, moved > side), -velocity, velocity);
}

export void move_particles(uniform float dt, uniform float side, uniform float x[], uniform float y[],
                           uniform float vx[], uniform float vy[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    float px = x[i];
    float py = y[i];
    float ux = vx[i];
    float uy = vy[i];
    move(dt, side, px, ux);
    move(dt, side, py, uy);
    x[i] = px;
    y[i] = py;
    vx[i] = ux;
    vy[i] = uy;
  }
}

#define MOST_LEVELS 128

export void tridiagonal_columns(uniform const double lower[], uniform const double diagonal[],
                                uniform const double upper[], uniform const double rhs[], uniform double x[],
                                uniform int64 n, uniform int64 levels) {
  uniform const int depth = (uniform int)levels;
  double factor[MOST_LEVELS];
  double partial[MOST_LEVELS];
  foreach (c = 0 ... (uniform int) n) {
    const int top = c * depth;
    factor[0] = upper[top] / diagonal[top];
    partial[0] = rhs[top] / diagonal[top];
    for (uniform int k = 1; k < depth; k++) {
      const double below = lower[top + k];
      const double inverse = 1 / (diagonal[top + k] - below * factor[k - 1]);
      factor[k] = upper[top + k] * inverse;
      partial[k] = (rhs[top + k] - below * partial[k - 1]) * inverse;
    }
    double solution = partial[depth - 1];
    x[top + depth - 1] = solution;
    for (uniform int k = depth - 2; k >= 0; k--) {
      solution = partial[k] - factor[k] * solution;
      x[top + k] = solution;
    }
  }
}

export void kepler(uniform const double mean_anomaly[], uniform const double eccentricity[], uniform double anomaly[],
                   uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    const double e = eccentricity[i];
    const double mean = mean_anomaly[i];
    double angle = mean;
    for (uniform int attempt = 0; attempt < 20; attempt++) {
      double sine, cosine;
      sincos(angle, &sine, &cosine);
      const double change = (angle - e * sine - mean) / (1 - e * cosine);
      angle -= change;
      if (abs(change) < 1.0d-10) break;
    }
    anomaly[i] = angle;
  }
}
