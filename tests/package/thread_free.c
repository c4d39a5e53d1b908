/* Uses every feature that starts a thread in an ordinary build, and prints what came of it. */
#include <dirent.h>
#include <lanewise/lanewise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kSource[] = "kernel waves(x: f32[n], y: out f32[n]) -> f32 { y = sin(x); return sum(y * x) }";

enum { kCount = 1 << 20 };

typedef struct {
  float y[kCount];
  float total;
} Output;

static float input[kCount];

static void exit_on(lw_error* error) {
  if (error == NULL) return;
  fputs(lw_error_report(error), stderr);
  exit(EXIT_FAILURE);
}

static void report(const char* what, lw_error* error) {
  printf("%s: %s\n", what, error == NULL ? "accepted" : lw_error_message(error));
  lw_error_free(error);
}

static lw_error* run(const lw_options* options, lw_cancel* cancel, Output* output) {
  lw_module* module = NULL;
  exit_on(lw_compile(kSource, sizeof kSource - 1, options, &module));
  const int64_t count = kCount;
  const lw_value args[] = {{input, LW_F32, 1, &count, NULL}, {output->y, LW_F32, 1, &count, NULL}};
  const lw_value result = {.data = &output->total, .type = LW_F32};
  lw_error* error = lw_call_cancellable(lw_module_kernel(module, "waves"), args, 2, &result, 1, cancel);
  lw_module_free(module);
  return error;
}

static const char* compare(const void* a, const void* b) { return memcmp(a, b, sizeof(Output)) ? "other" : "the same"; }

static void execute(void* most_tasks, lw_task task, void* context, size_t count) {
  if (count > *(size_t*)most_tasks) *(size_t*)most_tasks = count;
  while (count > 0) task(context, --count);
}

static int count_threads(void) {
  DIR* tasks = opendir("/proc/self/task");
  int count = 0;
  for (const struct dirent* entry = readdir(tasks); entry != NULL; entry = readdir(tasks)) {
    count += entry->d_name[0] != '.';
  }
  closedir(tasks);
  return count;
}

int main(void) {
  static Output alone, unaided, hosted;
  for (int i = 0; i < kCount; ++i) input[i] = (float)i / 7;
  lw_options* options = lw_options_new();
  lw_cancel* cancel = lw_cancel_new();
  exit_on(run(options, cancel, &alone));

  exit_on(lw_options_set(options, "threads", "4"));
  exit_on(run(options, cancel, &unaided));
  printf("no executor: %s bits\n", compare(&alone, &unaided));

  size_t most_tasks = 0;
  lw_options_set_executor(options, execute, &most_tasks);
  exit_on(run(options, cancel, &hosted));
  printf("an executor: %s bits from %zu tasks\n", compare(&alone, &hosted), most_tasks);

  lw_cancel_request(cancel);
  report("a cancelled call", run(options, cancel, &hosted));
  report("no timeout", lw_options_set(options, "timeout-ms", "0"));
  report("a timeout", lw_options_set(options, "timeout-ms", "1000"));
  printf("threads: %d.\n", count_threads());
  lw_cancel_free(cancel);
  lw_options_free(options);
  return EXIT_SUCCESS;
}
