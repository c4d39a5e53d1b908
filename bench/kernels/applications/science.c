#include <math.h>
#include <stdint.h>

void wave_step(double courant, const double* previous, const double* current, const double* speed,
               double* restrict next, int64_t n, int64_t w) {
  for (int64_t r = 1; r < n - 1; r++) {
    for (int64_t c = 1; c < w - 1; c++) {
      const int64_t at = r * w + c;
      const double around = current[at - w] + current[at + w] + current[at - 1] + current[at + 1];
      const double laplacian = around - 4 * current[at];
      next[at] = 2 * current[at] - previous[at] + courant * speed[at] * speed[at] * laplacian;
    }
  }
}

void gravity(float softening, const float (*position)[3], const float* mass, float (*restrict acceleration)[3],
             int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    float ax = 0;
    float ay = 0;
    float az = 0;
    for (int64_t j = 0; j < n; j++) {
      const float dx = position[j][0] - position[i][0];
      const float dy = position[j][1] - position[i][1];
      const float dz = position[j][2] - position[i][2];
      const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
      const float pull = mass[j] * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    acceleration[i][0] = ax;
    acceleration[i][1] = ay;
    acceleration[i][2] = az;
  }
}

void sparse_residual(const int32_t* starts, const int32_t* column, const double* value, const double* x,
                     const double* b, double* restrict r, int64_t n) {
  for (int64_t row = 0; row < n; row++) {
    double total = 0;
    for (int64_t k = starts[row]; k < starts[row + 1]; k++) total += value[k] * x[column[k]];
    r[row] = b[row] - total;
  }
}

void lennard_jones(double cutoff, const double* x, const double* y, const double* z, const int32_t* count,
                   const int32_t* neighbour, double (*restrict force)[3], int64_t n, int64_t most) {
  for (int64_t i = 0; i < n; i++) {
    double fx = 0;
    double fy = 0;
    double fz = 0;
    for (int64_t k = 0; k < count[i]; k++) {
      const int32_t j = neighbour[i * most + k];
      const double dx = x[i] - x[j];
      const double dy = y[i] - y[j];
      const double dz = z[i] - z[j];
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (r2 < cutoff * cutoff && j != i) {
        const double inverse2 = 1 / r2;
        const double inverse6 = inverse2 * inverse2 * inverse2;
        const double strength = 48 * inverse6 * (inverse6 - 0.5) * inverse2;
        fx += strength * dx;
        fy += strength * dy;
        fz += strength * dz;
      }
    }
    force[i][0] = fx;
    force[i][1] = fy;
    force[i][2] = fz;
  }
}

void move_particles(float dt, float side, float* restrict x, float* restrict y, float* restrict vx, float* restrict vy,
                    int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    x[i] += vx[i] * dt;
    y[i] += vy[i] * dt;
    if (x[i] < 0) {
      x[i] = -x[i];
      vx[i] = -vx[i];
    } else if (x[i] > side) {
      x[i] = 2 * side - x[i];
      vx[i] = -vx[i];
    }
    if (y[i] < 0) {
      y[i] = -y[i];
      vy[i] = -vy[i];
    } else if (y[i] > side) {
      y[i] = 2 * side - y[i];
      vy[i] = -vy[i];
    }
  }
}

void tridiagonal_columns(const double* lower, const double* diagonal, const double* upper, const double* rhs,
                         double* restrict x, int64_t n, int64_t levels) {
  double factor[levels];
  for (int64_t c = 0; c < n; c++) {
    const int64_t top = c * levels;
    factor[0] = upper[top] / diagonal[top];
    x[top] = rhs[top] / diagonal[top];
    for (int64_t k = 1; k < levels; k++) {
      const double inverse = 1 / (diagonal[top + k] - lower[top + k] * factor[k - 1]);
      factor[k] = upper[top + k] * inverse;
      x[top + k] = (rhs[top + k] - lower[top + k] * x[top + k - 1]) * inverse;
    }
    for (int64_t k = levels - 2; k >= 0; k--) x[top + k] -= factor[k] * x[top + k + 1];
  }
}

void kepler(const double* mean_anomaly, const double* eccentricity, double* restrict anomaly, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const double e = eccentricity[i];
    double angle = mean_anomaly[i];
    for (int attempt = 0; attempt < 20; attempt++) {
      const double change = (angle - e * sin(angle) - mean_anomaly[i]) / (1 - e * cos(angle));
      angle -= change;
      if (fabs(change) < 1e-10) break;
    }
    anomaly[i] = angle;
  }
}

void deposit_charge(const float* x, const float* y, const float* charge, float* restrict density, int64_t n,
                    int64_t side) {
  for (int64_t p = 0; p < n; p++) {
    const int32_t column = (int32_t)x[p];
    const int32_t row = (int32_t)y[p];
    const float fx = x[p] - (float)column;
    const float fy = y[p] - (float)row;
    float* cell = density + row * side + column;
    cell[0] += charge[p] * (1 - fx) * (1 - fy);
    cell[1] += charge[p] * fx * (1 - fy);
    cell[side] += charge[p] * (1 - fx) * fy;
    cell[side + 1] += charge[p] * fx * fy;
  }
}
