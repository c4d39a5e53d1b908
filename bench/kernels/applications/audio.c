#include <math.h>
#include <stdint.h>

static inline float smaller(float a, float b) { return b < a ? b : a; }
static inline float larger(float a, float b) { return a < b ? b : a; }

void fir_filter(const float* h, float* restrict y, const float* x, int64_t n, int64_t taps) {
  for (int64_t i = 0; i < n; i++) {
    float total = 0;
    for (int64_t k = 0; k < taps; k++) total += h[k] * x[i + k];
    y[i] = total;
  }
}

void biquad_channels(float b0, float b1, float b2, float a1, float a2, const float* x, float* restrict y,
                     float (*restrict state)[2], int64_t n, int64_t channels) {
  for (int64_t c = 0; c < channels; c++) {
    float z1 = state[c][0];
    float z2 = state[c][1];
    for (int64_t i = 0; i < n; i++) {
      const float input = x[i * channels + c];
      const float output = b0 * input + z1;
      z1 = b1 * input - a1 * output + z2;
      z2 = b2 * input - a2 * output;
      y[i * channels + c] = output;
    }
    state[c][0] = z1;
    state[c][1] = z2;
  }
}

void limiter(float attack, float release, float threshold, const float* left, const float* right,
             float (*restrict y)[2], int64_t n, float* result) {
  float envelope = 0;
  for (int64_t i = 0; i < n; i++) {
    const float level = larger(fabsf(left[i]), fabsf(right[i]));
    envelope += (level > envelope ? attack : release) * (level - envelope);
    const float gain = envelope > threshold ? threshold / envelope : 1;
    y[i][0] = left[i] * gain;
    y[i][1] = right[i] * gain;
  }
  *result = envelope;
}

void resample_cubic(double ratio, const float* x, float* restrict y, int64_t n) {
  // AVX2 converts only 32-bit integers to floats.
  for (int32_t i = 0; i < n; i++) {
    const double position = i * ratio;
    const int32_t at = (int32_t)position;
    const float t = (float)(position - at);
    const float a = x[at];
    const float b = x[at + 1];
    const float c = x[at + 2];
    const float d = x[at + 3];
    y[i] = b + 0.5f * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  }
}

void mix_to_pcm(const float* gain, const float* x, int16_t* restrict pcm, int64_t n, int64_t tracks, int64_t* result) {
  int64_t clipped = 0;
  for (int64_t i = 0; i < n; i++) {
    float mixed = 0;
    for (int64_t t = 0; t < tracks; t++) mixed += gain[t] * x[t * n + i];
    if (fabsf(mixed) > 1) clipped++;
    pcm[i] = (int16_t)nearbyintf(smaller(larger(mixed, -1), 1) * 32767);
  }
  *result = clipped;
}

// Written with logf, since not every compiler has a vector log10f.
void spectrum_db(float floor_db, const float (*bins)[2], float* restrict db, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const float power = bins[i][0] * bins[i][0] + bins[i][1] * bins[i][1];
    db[i] = larger(4.3429448f * logf(power + 1e-12f), floor_db);
  }
}

void voice_features(const int16_t* pcm, int64_t* restrict energy, int32_t* restrict crossings, int64_t n,
                    int64_t frame) {
  for (int64_t f = 0; f < n; f++) {
    const int16_t* row = pcm + f * frame;
    int64_t total = 0;
    int32_t count = 0;
    for (int64_t i = 0; i < frame; i++) {
      const int32_t sample = row[i];
      total += (int64_t)(sample * sample);
      if (i > 0 && (sample < 0) != (row[i - 1] < 0)) count++;
    }
    energy[f] = total;
    crossings[f] = count;
  }
}

void fft_pass(const float* twiddle_re, const float* twiddle_im, const float* re, const float* im,
              float* restrict next_re, float* restrict next_im, int64_t n, int64_t half) {
  for (int64_t start = 0; start < n; start += 2 * half) {
    for (int64_t k = 0; k < half; k++) {
      const int64_t top = start + k;
      const int64_t bottom = top + half;
      const float turned_re = twiddle_re[k] * re[bottom] - twiddle_im[k] * im[bottom];
      const float turned_im = twiddle_re[k] * im[bottom] + twiddle_im[k] * re[bottom];
      next_re[top] = re[top] + turned_re;
      next_im[top] = im[top] + turned_im;
      next_re[bottom] = re[top] - turned_re;
      next_im[bottom] = im[top] - turned_im;
    }
  }
}
