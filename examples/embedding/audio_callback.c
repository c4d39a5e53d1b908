/* An audio effect, whose callback must never wait: it ramps the gain, saturates softly and meters the peak.
 *
 *   cc audio_callback.c $(pkg-config --cflags --libs lanewise) -o audio_callback && ./audio_callback
 *
 * `main` plays the part of the audio host. Its blocks vary in length, and some are processed in place. */
#include <lanewise/lanewise.h>
#include <stdio.h>
#include <stdlib.h>

static const char kSource[] =
    "kernel saturate(gain_from: f32, gain_to: f32, x: f32[n], y: out f32[n]) -> f32 {\n"
    "  var peak: f32 = 0\n"
    "  for i in 0..n {\n"
    "    assert(!isnan(x[i]), \"a sample is not a number\")\n"
    "    y[i] = tanh(x[i] * (gain_from + (gain_to - gain_from) * f32(i + 1) / f32(n)))\n"
    "    peak = max(peak, abs(y[i]))\n"
    "  }\n"
    "  return peak\n"
    "}\n";

enum { kLongestBlock = 512, kArguments = 4 };

typedef struct {
  lw_module* module;
  lw_prepared* saturate;
  float gain;
  float next_gain;
  float peak;
  int64_t frames; /* Of the last block, or -1 if the prepared call must be given its shapes again. */
} Effect;

static void exit_on(lw_error* error) {
  if (error == NULL) return;
  fputs(lw_error_report(error), stderr);
  lw_error_free(error);
  exit(EXIT_FAILURE);
}

static void describe(Effect* effect, float* in, float* out, lw_value args[kArguments]) {
  args[0] = (lw_value){.data = &effect->gain, .type = LW_F32};
  args[1] = (lw_value){.data = &effect->next_gain, .type = LW_F32};
  args[2] = (lw_value){.data = in, .type = LW_F32, .rank = 1, .shape = &effect->frames};
  args[3] = (lw_value){.data = out, .type = LW_F32, .rank = 1, .shape = &effect->frames};
}

/* Before the stream starts, on any thread. */
static void activate(Effect* effect) {
  static float in_place[kLongestBlock];
  lw_value args[kArguments];
  *effect = (Effect){.gain = 1, .next_gain = 1, .frames = kLongestBlock};
  exit_on(lw_compile(kSource, sizeof kSource - 1, NULL, &effect->module));
  describe(effect, NULL, NULL, args);
  exit_on(lw_prepare(lw_module_kernel(effect->module, "saturate"), args, kArguments, NULL, &effect->saturate));
  describe(effect, in_place, in_place, args);
  exit_on(lw_prepare_also(effect->saturate, args, kArguments));
}

/* On the audio thread. A block that fails becomes silence. */
static void process(Effect* effect, float* in, float* out, int64_t frames) {
  lw_status status = LW_OK;
  if (frames == effect->frames) {
    void* const data[] = {&effect->gain, &effect->next_gain, in, out, &effect->peak};
    status = lw_prepared_run(effect->saturate, data);
  } else {
    lw_value args[kArguments];
    const lw_value result = {.data = &effect->peak, .type = LW_F32};
    effect->frames = frames;
    describe(effect, in, out, args);
    status = lw_prepared_call(effect->saturate, args, kArguments, &result, 1);
  }
  effect->gain = effect->next_gain;
  if (status == LW_OK) return;
  effect->frames = -1;
  effect->peak = 0;
  for (int64_t i = 0; i < frames; ++i) out[i] = 0;
}

/* From time to time, on the user interface's thread. */
static void show_errors(Effect* effect) {
  lw_error* error = lw_prepared_take_error(effect->saturate);
  if (error != NULL) printf("a block was muted: %s\n", lw_error_message(error));
  lw_error_free(error);
}

int main(void) {
  static float in[2 * kLongestBlock];
  static float out[2 * kLongestBlock];
  const int64_t lengths[] = {512, 512, 128, 2 * kLongestBlock, 0, 441, 441};
  Effect effect;
  activate(&effect);
  for (int block = 0; block < (int)(sizeof lengths / sizeof *lengths); ++block) {
    for (int64_t i = 0; i < lengths[block]; ++i) in[i] = i % 100 < 50 ? 0.25F : -0.25F;
    effect.next_gain = block < 2 ? 2.0F : 4.0F;
    process(&effect, in, block % 2 == 0 ? out : in, lengths[block]);
    printf("%4d frames, peak %.4f\n", (int)lengths[block], effect.peak);
    show_errors(&effect);
  }
  lw_prepared_free(effect.saturate);
  lw_module_free(effect.module);
  return EXIT_SUCCESS;
}
