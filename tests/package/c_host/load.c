/* Loads a plug-in, runs its `main` and unloads it. Usage: load PLUGIN */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  void* plugin = dlopen(argv[1], RTLD_NOW);
  int (*run)(void) = plugin != NULL ? (int (*)(void))dlsym(plugin, "main") : NULL;
  if (run == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  const int status = run();
  return dlclose(plugin) != 0 || status != 0;
}
