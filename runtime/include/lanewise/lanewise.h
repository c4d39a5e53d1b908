/* The C API of lanewise, a JIT loop vectorizer for a small array language.
 *
 * Functions that can fail return NULL on success, or else an error that the caller frees. Nothing throws, prints or
 * exits. Text and arrays that a function returns belong to the object that was asked, and live as long as it does.
 * Every `_free` accepts NULL. Modules and kernels are immutable, and may be used from many threads at once. */
#ifndef LANEWISE_LANEWISE_H
#define LANEWISE_LANEWISE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LW_API __attribute__((visibility("default")))

typedef struct lw_error lw_error;
typedef struct lw_options lw_options;
typedef struct lw_module lw_module;
typedef struct lw_kernel lw_kernel;
typedef struct lw_cancel lw_cancel;
typedef struct lw_prepared lw_prepared;
typedef struct lw_listing lw_listing;
typedef struct lw_remarks lw_remarks;

/* ---- The library and the CPU ---- */

LW_API const char* lw_version(void);
/* What `auto` means on this CPU: "avx512", "avx2" or "interp". */
LW_API const char* lw_host_target(void);
/* Whether this CPU runs the target of that name. */
LW_API int lw_host_supports(const char* target);

/* ---- Values ---- */

typedef enum {
  LW_BOOL,
  LW_I8,
  LW_I16,
  LW_I32,
  LW_I64,
  LW_U8,
  LW_U16,
  LW_U32,
  LW_U64,
  LW_F32,
  LW_F64,
  LW_F16,
  LW_BF16,
  LW_BIT /* Only in arrays of rank 1. `data` is the first byte, the shape counts bits, and the lowest bit comes first.
          */
} lw_type;

#define LW_MAX_RANK 8

/* The name in the language, and the size in bytes, which is 1 for LW_BIT. They are NULL and 0 for what is not an
 * lw_type. */
LW_API const char* lw_type_name(int32_t type);
LW_API size_t lw_type_size(int32_t type);

/* A scalar, or a view of an array. An empty array's `data` may be anything. */
typedef struct {
  void* data;   /* The scalar, or the element whose indices are all 0. */
  int32_t type; /* An lw_type. */
  int32_t rank; /* 0 for a scalar. */
  const int64_t* shape;
  const int64_t* strides; /* In elements, of any sign; NULL for dense row-major. */
} lw_value;

/* ---- Errors and warnings ---- */

typedef enum {
  LW_ERROR_USAGE = 1, /* A wrong option, or a misuse of this API. */
  LW_ERROR_PROGRAM,   /* The source is wrong. */
  LW_ERROR_ARGUMENT,  /* The arguments do not fit the kernel's signature. */
  LW_ERROR_RUN,       /* The kernel failed: an index out of range, a division by zero, an assertion... */
  LW_ERROR_TARGET,    /* This CPU or process cannot run the target. */
  LW_ERROR_MEMORY,    /* Memory, `scratch-limit` or the system's threads are exhausted. */
  LW_ERROR_TIMEOUT,
  LW_ERROR_CANCELLED,
  LW_ERROR_INTERNAL /* A bug in lanewise. */
} lw_error_kind;

typedef struct {
  int32_t is_warning;
  uint32_t line;       /* From 1; 0 where there is no position. */
  uint32_t column;     /* From 1. */
  const char* message; /* Without the position. */
  const char* hint;    /* The likely fix, or "". */
  const char* report;  /* `file:line:column: error: message`, the source line, a caret and the hint; ends in '\n'. */
} lw_diagnostic;

/* A line for each error, which starts with `line:column: ` (after the file's name, if any) where it has a position. */
LW_API const char* lw_error_message(const lw_error* error);
/* The reports of all its diagnostics, as a compiler would print them. */
LW_API const char* lw_error_report(const lw_error* error);
LW_API lw_error_kind lw_error_get_kind(const lw_error* error);
/* The position of the first error, or 0. */
LW_API uint32_t lw_error_line(const lw_error* error);
LW_API uint32_t lw_error_column(const lw_error* error);
/* At least one error, and any warnings that were found with it. */
LW_API const lw_diagnostic* lw_error_diagnostics(const lw_error* error, size_t* count);
/* What an `extern fn` gave to lw_fail_call, or NULL. */
LW_API void* lw_error_cause(const lw_error* error);
LW_API void lw_error_free(lw_error* error);

/* ---- Options ---- */

/* NULL if memory is exhausted. */
LW_API lw_options* lw_options_new(void);
LW_API void lw_options_free(lw_options* options);

/* name              values                                                                        default
 * target            auto, avx512, avx2, scalar, interp                                            auto
 * threads           a count, or 0 for LANEWISE_THREADS or else all available cores                1
 * verify            true, false: run every verifier after every pass                              false
 * timeout-ms        fail a call that runs longer, or a compile past 100 ms too; 0 for none        0
 * cancellable       true, false: calls will come through lw_call_cancellable, so prepare for it   false
 * short-sizes       true, false: a call may compile a variant for its sizes, such as short ones   true
 * fuse              auto, always, never: whether lw_check_expression leads to one loop            auto
 * scratch-limit     the bytes of scratch arrays that a call may hold at once; 0 for no limit      0
 * traps             error, warn: warn lets stored source run as written, traps and all            error
 * file-name         the name that messages give to the source                                     none
 * perf-map          true, false: name the kernels for `perf`, in /tmp/perf-PID.map                false
 * disable-features  CPU features to do without, separated by commas: vnni, vbmi, vbmi2,           none
 *                   vpopcntdq, bitalg, avx-vnni
 * tune-for          host, intel, intel-downfall, zen2 to zen5: whose costs decide the plan        host
 *
 * For tests and tuning, these overrule the cost model wherever that is legal; 0 and false leave the choice to it:
 * force-lanes       a power of two
 * force-unroll      1 to 8
 * force-depth       which loop of each nest to vectorize, the outermost being 1
 * force-split       true, false: share loops among threads however little work they hold */
LW_API lw_error* lw_options_set(lw_options* options, const char* name, const char* value);

/* Provides an `extern fn`: a pure, thread-safe C function, cast to lw_function, whose types (lw_type each) must be
 * those declared. It must outlive the modules that call it. A C++ exception from it fails the kernel's call. */
typedef void (*lw_function)(void);
LW_API lw_error* lw_options_add_function(lw_options* options, const char* name, lw_function function,
                                         int32_t result_type, const int32_t* parameter_types, size_t parameter_count);

/* From inside an `extern fn`: once that returns, the kernel's call fails with LW_ERROR_RUN and this message. `cause` is
 * for lw_error_cause, and goes to `free_cause`, on any thread, when no error holds it. Both may be NULL. */
LW_API void lw_fail_call(const char* message, void* cause, void (*free_cause)(void*));

/* Replaces the thread pool. The executor calls `task(context, i)` once for each i below `count`, on any threads and in
 * any order, and returns when all have. `count` is at most the `threads` option, and no task waits for another. */
typedef void (*lw_task)(void* context, size_t index);
typedef void (*lw_executor)(void* user, lw_task task, void* context, size_t count);
LW_API void lw_options_set_executor(lw_options* options, lw_executor executor, void* user);

/* ---- Compiling ----
 * The source needs no terminator. It and the options, which may be NULL, can be freed afterwards. */

/* Compiles every kernel that is not generic, ready to call on dense arrays; other strides, short sizes or sizes of 1
 * that stretch may compile a variant on first use. */
LW_API lw_error* lw_compile(const char* source, size_t length, const lw_options* options, lw_module** module);

/* Like lw_compile, but only checks the source, and leaves each kernel to be compiled by its first call. The target may
 * be one that this CPU lacks: the kernels can then be listed and explained, but calling them is an error. */
LW_API lw_error* lw_check(const char* source, size_t length, const lw_options* options, lw_module** module);

/* As an operand's rank: a scalar parameter that, like a literal, takes its type from the other operands. It is passed
 * as an LW_F64, an LW_I64 or an LW_BOOL, and acts as Python's float, int or bool does in NumPy. */
#define LW_WEAK_SCALAR (-1)

typedef struct {
  const char* name;
  int32_t type;
  int32_t rank;
  /* NULL, or a literal such as "-2.5" that the name stands for. It then has no type of its own and is no parameter. */
  const char* literal;
} lw_operand;

/* Compiles a formula such as `2 * a + sin(b)`, with the meaning that NumPy 2 gives it, into a module of one kernel.
 * Its parameters are the operands, used or not. If the formula is a scalar, that is the kernel's result. If it is an
 * array, there is a last, `out` parameter for it, whose shape lw_kernel_output_shape gives. */
LW_API lw_error* lw_compile_expression(const char* expression, size_t length, const lw_operand* operands,
                                       size_t operand_count, const lw_options* options, lw_module** module);

/* Like lw_compile_expression, but for a formula that may be used only once: it is checked now, and compiled when calls
 * have done enough work to pay for that. Until then they may run it one operation at a time, with the same bits. */
LW_API lw_error* lw_check_expression(const char* expression, size_t length, const lw_operand* operands,
                                     size_t operand_count, const lw_options* options, lw_module** module);

/* Whether a formula mentions the operand `name`, so that a host need not load the others. */
LW_API int lw_expression_uses(const char* expression, size_t length, const char* name);

typedef struct {
  const char* name; /* Of a scalar parameter, or of a dimension, which is an LW_I64. */
  lw_value value;
} lw_binding;

/* Compiles a module of one kernel, with these values folded in. It keeps the signature, refuses arguments that differ
 * from the values, and may outlive the kernel that it came from. */
LW_API lw_error* lw_kernel_specialize(const lw_kernel* kernel, const lw_binding* bindings, size_t binding_count,
                                      lw_module** module);

/* A generic kernel for one lw_type of each of its type variables. A call of the generic kernel finds its instance by
 * itself, from the types of its arrays. The instance belongs to `kernel`, and is compiled by its first call. */
LW_API lw_error* lw_kernel_instantiate(const lw_kernel* kernel, const int32_t* types, size_t type_count,
                                       const lw_kernel** instance);

enum {
  LW_BATCH_AXIS = 1, /* It has one more dimension in front, with an entry for each call. */
  LW_BATCH_CLEAR = 2 /* A writable array is filled with zeros before each call. */
};

/* Makes a module of one kernel, which calls `kernel` in a loop that may run in lanes. `flags` has an entry for each
 * parameter, and then for each result. The new kernel takes the number of calls as an LW_I64, then the parameters, and
 * then an `out` array for each result, which without LW_BATCH_AXIS has one element. It keeps none of the values
 * from lw_kernel_specialize. Its first call compiles it. */
LW_API lw_error* lw_kernel_batch(const lw_kernel* kernel, const int32_t* flags, size_t flag_count, lw_module** module);

/* Frees its kernels too. No call may be running. */
LW_API void lw_module_free(lw_module* module);

/* ---- Modules ---- */

/* NULL if there is none. */
LW_API const lw_kernel* lw_module_kernel(const lw_module* module, const char* name);
/* In source order. */
LW_API size_t lw_module_kernel_count(const lw_module* module);
LW_API const lw_kernel* lw_module_kernel_at(const lw_module* module, size_t index);
/* The target in use, never "auto". It is "interp" where `auto` found no way to run machine code. */
LW_API const char* lw_module_target(const lw_module* module);
LW_API const lw_diagnostic* lw_module_warnings(const lw_module* module, size_t* count);

typedef struct {
  const char* name;
  int64_t nanoseconds;
} lw_phase;

/* Where the time went that it took to make the module. */
LW_API const lw_phase* lw_module_phases(const lw_module* module, size_t* count);

/* ---- Signatures ---- */

/* In the signature of a generic kernel, the type LW_TYPE_VARIABLE + i is its type variable i. */
#define LW_TYPE_VARIABLE 64

typedef enum { LW_MODE_IN, LW_MODE_MUT, LW_MODE_OUT } lw_mode;

typedef struct {
  const char* name;
  int32_t type;
  int32_t rank;
  int32_t mode;                  /* An lw_mode. */
  const char* const* dimensions; /* As written, such as "n - 2": one for each axis. */
} lw_parameter;

typedef struct {
  const char* name;
  const char* text; /* Such as "saxpy(a: f32, x: f32[n], y: mut f32[n])". */
  uint32_t line;
  int32_t is_fast;
  const lw_parameter* parameters;
  size_t parameter_count;
  const int32_t* result_types;
  size_t result_count;
  const char* const* type_variables; /* Their names. */
  size_t type_variable_count;
} lw_signature;

LW_API const lw_signature* lw_kernel_signature(const lw_kernel* kernel);

/* Writes the shape that the `out` parameter at `index` must have, which takes as many elements as its rank. `args` is
 * as for lw_call, except that an `out` array which is yet to be allocated has a NULL `shape`. */
LW_API lw_error* lw_kernel_output_shape(const lw_kernel* kernel, const lw_value* args, size_t arg_count, size_t index,
                                        int64_t* shape);

/* The same, and also the order of its axes that suits the call, from the largest stride to the smallest. For a formula
 * that follows the operands; for any other kernel it is row-major. */
LW_API lw_error* lw_kernel_output_layout(const lw_kernel* kernel, const lw_value* args, size_t arg_count, size_t index,
                                         int64_t* shape, int32_t* axes);

/* For a host that knows only the bytes of the `bit` array at `index`: writes its length, which is the one that the
 * other arguments give it, or else all its bits. It fails if the bytes are too few. `args` is as for
 * lw_kernel_output_shape, and each `bit` array whose length is yet to be found has a NULL `shape` too. Ask for them
 * from left to right. */
LW_API lw_error* lw_kernel_bit_length(const lw_kernel* kernel, const lw_value* args, size_t arg_count, size_t index,
                                      int64_t byte_count, int64_t* length);

/* Fails if the `out` arrays that are yet to be allocated would together take more than `scratch-limit`. `args` is as
 * for lw_kernel_output_shape. */
LW_API lw_error* lw_kernel_check_output_memory(const lw_kernel* kernel, const lw_value* args, size_t arg_count);

/* Whether every call that succeeds is known to write each element of the array at `index` before it reads it. The host
 * then need not clear a new array for it. */
LW_API int lw_kernel_overwrites(const lw_kernel* kernel, size_t index);

/* ---- Calling ---- */

/* One argument for each parameter, in order. Each result is a rank-0 value that the call writes through. */
LW_API lw_error* lw_call(const lw_kernel* kernel, const lw_value* args, size_t arg_count, const lw_value* results,
                         size_t result_count);

/* A request to stop, which any number of calls may share. NULL if memory is exhausted. */
LW_API lw_cancel* lw_cancel_new(void);
/* Fails the calls that use it, now and until it is reset. Safe from any thread, and in a signal handler. */
LW_API void lw_cancel_request(lw_cancel* cancel);
LW_API void lw_cancel_reset(lw_cancel* cancel);
LW_API void lw_cancel_free(lw_cancel* cancel);

/* For a host whose thread has duties during a long call, such as an interpreter's signal handlers. After each
 * lw_cancel_request_poll, a call that uses `cancel` pauses to run `poll(user)`, and carries on unless that cancels it.
 * `poll` must return, and runs only on the thread that set it, which alone should then make calls with `cancel`. */
typedef void (*lw_poll)(void* user);
LW_API void lw_cancel_set_poll(lw_cancel* cancel, lw_poll poll, void* user);
/* Safe from any thread, and in a signal handler. */
LW_API void lw_cancel_request_poll(lw_cancel* cancel);

/* lw_call, with code that watches `cancel` unless that is NULL. */
LW_API lw_error* lw_call_cancellable(const lw_kernel* kernel, const lw_value* args, size_t arg_count,
                                     const lw_value* results, size_t result_count, const lw_cancel* cancel);

/* ---- Prepared calls ----
 * For real-time threads and short arrays. lw_prepared_call and lw_prepared_run never compile, allocate, lock or make a
 * system call, whether they succeed or fail; only an `extern fn` that fails allocates, for its message. They run on the
 * calling thread alone, and give the bits that lw_call would. One thread at a time may use a prepared call. */

/* Where the compiler can, these are bound when the library is loaded, and not by their first call. */
#if defined(__GNUC__) && !defined(__clang__)
#define LW_REAL_TIME_API LW_API __attribute__((noplt))
#else
#define LW_REAL_TIME_API LW_API
#endif

/* LW_OK, or the lw_error_kind of a failure. */
typedef int32_t lw_status;
#define LW_OK 0

typedef struct {
  /* The bytes of scratch arrays that a run may hold at once. With 0 they follow from the example, and a kernel is
   * refused if they depend on its data. */
  size_t scratch_bytes;
  const lw_cancel* cancel; /* NULL, or what every run watches. */
} lw_prepare_options;

/* Compiles, and reserves memory, for calls like the example `args`: with arrays no larger along any axis, which are
 * laid out alike and overlap no more. Arrays that are one and the same in the example must stay so. Their elements are
 * not touched, and an array with NULL `data` stands for one that overlaps nothing. `options` may be NULL. The kernel's
 * module and the lw_cancel must outlive the call. It refuses the interpreter and `timeout-ms`. */
LW_API lw_error* lw_prepare(const lw_kernel* kernel, const lw_value* args, size_t arg_count,
                            const lw_prepare_options* options, lw_prepared** prepared);
/* Adds another example, such as the same call in place. */
LW_API lw_error* lw_prepare_also(lw_prepared* prepared, const lw_value* args, size_t arg_count);

/* As lw_call, but it refuses arguments that are like no example. A `fast` kernel also refuses those for which lw_call
 * would need a variant that no example did. */
LW_REAL_TIME_API lw_status lw_prepared_call(lw_prepared* prepared, const lw_value* args, size_t arg_count,
                                            const lw_value* results, size_t result_count);
/* The same, and quicker, with the shapes and strides of the last lw_prepared_call, or before any with those given to
 * lw_prepare. If that call's arguments were refused, so are these. `data` has the `data` of each argument, and then of
 * each result. */
LW_REAL_TIME_API lw_status lw_prepared_run(lw_prepared* prepared, void* const* data);

/* The error of the earliest failure since the last one was taken, or NULL. This allocates, so one other thread may ask
 * while the runs go on. */
LW_API lw_error* lw_prepared_take_error(lw_prepared* prepared);
LW_API void lw_prepared_free(lw_prepared* prepared);

/* ---- Looking inside ----
 * These describe the code for dense arrays that do not overlap. A generic kernel must be instantiated first. */

/* The stage is "ssa", "analysis", "vplan", "dot" or "asm"; or "after:PASS" for the kernel as that pass leaves it. The
 * error for an unknown pass lists them all. */
LW_API lw_error* lw_kernel_emit(const lw_kernel* kernel, const char* stage, lw_listing** listing);
LW_API const char* lw_listing_text(const lw_listing* listing);
/* For each line of the text, the source line that it came from, or 0. */
LW_API const uint32_t* lw_listing_source_lines(const lw_listing* listing, size_t* count);
LW_API void lw_listing_free(lw_listing* listing);

/* What was done with one loop or array statement, in the program's own names and lines. */
typedef struct {
  uint32_t line;
  uint32_t column;
  int32_t is_array_statement;
  int32_t vectorized;
  int32_t lanes;
  int32_t unroll;
  const char* reason;     /* What was done, or what prevents it. */
  const char* advice;     /* The change that would help, or "". */
  const char* trip_count; /* "" if it depends on the data. */
  const uint32_t* culprit_lines;
  size_t culprit_line_count;
  const char* const* details; /* Uniform values, gathers, run-time tests, remaining checks. */
  size_t detail_count;
} lw_remark;

LW_API lw_error* lw_kernel_explain(const lw_kernel* kernel, lw_remarks** remarks);
LW_API const lw_remark* lw_remarks_list(const lw_remarks* remarks, size_t* count);
LW_API void lw_remarks_free(lw_remarks* remarks);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
