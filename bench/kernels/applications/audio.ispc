export void fir_filter(uniform const float h[], uniform float y[], uniform const float x[], uniform int64 n,
                       uniform int64 taps) {
  foreach (i = 0 ... (uniform int) n) {
    float total = 0;
    for (uniform int k = 0; k < taps; k++) total += h[k] * x[i + k];
    y[i] = total;
  }
}

export void biquad_channels(uniform float b0, uniform float b1, uniform float b2, uniform float a1, uniform float a2,
                            uniform const float x[], uniform float y[], uniform float state[], uniform int64 n,
                            uniform int64 channels) {
  uniform const int width = (uniform int)channels;
  foreach (c = 0 ... width) {
    float z1 = state[2 * c];
    float z2 = state[2 * c + 1];
    for (uniform int i = 0; i < n; i++) {
      const float input = x[i * width + c];
      const float output = b0 * input + z1;
      z1 = b1 * input - a1 * output + z2;
      z2 = b2 * input - a2 * output;
      y[i * width + c] = output;
    }
    state[2 * c] = z1;
    state[2 * c + 1] = z2;
  }
}

export void resample_cubic(uniform double ratio, uniform const float x[], uniform float y[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    const double position = (double)i * ratio;
    const int at = (int)position;
    const float t = (float)(position - (double)at);
    const float a = x[at];
    const float b = x[at + 1];
    const float c = x[at + 2];
    const float d = x[at + 3];
    y[i] = b + 0.5f * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  }
}

export void mix_to_pcm(uniform const float gain[], uniform const float x[], uniform int16 pcm[], uniform int64 n,
                       uniform int64 tracks, uniform int64 result[]) {
  uniform const int length = (uniform int)n;
  int clipped = 0;
  foreach (i = 0 ... length) {
    float mixed = 0;
    for (uniform int t = 0; t < tracks; t++) mixed += gain[t] * x[t * length + i];
    clipped += abs(mixed) > 1 ? 1 : 0;
    pcm[i] = (int16)(int)round(clamp(mixed, -1.0f, 1.0f) * 32767);
  }
  result[0] = reduce_add(clipped);
}

export void spectrum_db(uniform float floor_db, uniform const float bins[], uniform float db[], uniform int64 n) {
  uniform int i = 0;
  for (; i + programCount <= n; i += programCount) {
    float re, im;
    aos_to_soa2((uniform float* uniform)&bins[2 * i], &re, &im);
    db[i + programIndex] = max(4.3429448f * log(re * re + im * im + 1e-12f), floor_db);
  }
  foreach (j = i ... (uniform int) n) {
    const float re = bins[2 * j];
    const float im = bins[2 * j + 1];
    db[j] = max(4.3429448f * log(re * re + im * im + 1e-12f), floor_db);
  }
}

export void voice_features(uniform const int16 pcm[], uniform int64 energy[], uniform int crossings[], uniform int64 n,
                           uniform int64 frame) {
  for (uniform int f = 0; f < n; f++) {
    uniform const int16* uniform row = pcm + f * frame;
    int64 total = 0;
    int count = 0;
    foreach (i = 1 ... (uniform int) frame) {
      const int sample = row[i];
      total += sample * sample;
      count += (sample ^ (int)row[i - 1]) < 0 ? 1 : 0;
    }
    energy[f] = reduce_add(total) + (uniform int)row[0] * (uniform int)row[0];
    crossings[f] = (uniform int)reduce_add(count);
  }
}

export void fft_pass(uniform const float twiddle_re[], uniform const float twiddle_im[], uniform const float re[],
                     uniform const float im[], uniform float next_re[], uniform float next_im[], uniform int64 n,
                     uniform int64 half) {
  uniform const int span = (uniform int)half;
  for (uniform int start = 0; start < n; start += 2 * span) {
    foreach (k = 0 ... span) {
      const int top = start + k;
      const int bottom = top + span;
      const float turned_re = twiddle_re[k] * re[bottom] - twiddle_im[k] * im[bottom];
      const float turned_im = twiddle_re[k] * im[bottom] + twiddle_im[k] * re[bottom];
      const float top_re = re[top];
      const float top_im = im[top];
      next_re[top] = top_re + turned_re;
      next_im[top] = top_im + turned_im;
      next_re[bottom] = top_re - turned_re;
      next_im[bottom] = top_im - turned_im;
    }
  }
}
