// What the library costs its host: the first compile, calls of every kind, stopping one, and many compile-and-free
// cycles. With the argument `calls`, only the calls.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <iterator>
#include <lanewise/lanewise.hpp>
#include <random>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kSaxpy = "kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) { y += a * x }";

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

void time_first_compile() {
  const Clock::time_point start = Clock::now();
  const lanewise::Module module = lanewise::compile(kSaxpy);
  std::printf("first compile in the process: %.0f us\n", seconds_since(start) * 1e6);
}

/// Times its rows in turn, in many short samples, so that a noisy moment spoils none of them. Each keeps its best.
class Race {
 public:
  /// `call` gets 0 and 1 by turns, for two sets of arrays.
  template <class Call>
  void add(std::string name, Call call, int calls_in_sample = 500) {
    const auto sample = [=]() mutable {
      const Clock::time_point start = Clock::now();
      for (int turn = 0; turn < calls_in_sample; ++turn) call(turn & 1);
      return seconds_since(start) * 1e9 / calls_in_sample;
    };
    rows_.push_back({std::move(name), sample});
  }

  /// Prints each row, and what it takes beyond the first.
  void run(const std::string& title) {
    for (int round = 0; round < 2000; ++round) {
      for (Row& row : rows_) row.best = std::min(row.best, row.sample());
    }
    std::printf("%s\n", title.c_str());
    for (const Row& row : rows_) {
      std::printf("  %-34s %9.1f ns %+9.1f\n", row.name.c_str(), row.best, row.best - rows_[0].best);
    }
  }

 private:
  struct Row {
    std::string name;
    std::function<double()> sample;
    double best = 1e18;
  };
  std::vector<Row> rows_;
};

/// Two sets of arguments, each of arrays of `f32` in a buffer of its own.
class Arrays {
 public:
  /// `starts` are in elements.
  Arrays(const std::vector<std::int64_t>& starts, std::int64_t length, std::int64_t stride = 1)
      : length_(length), stride_(stride) {
    const std::size_t lines = (std::ranges::max(starts) + length * stride) / kFloatsInLine + 1;
    memory_.resize(2 * lines);
    for (std::size_t set = 0; set < 2; ++set) {
      for (const std::int64_t start : starts) {
        data_[set].push_back(reinterpret_cast<float*>(&memory_[set * lines]) + start);
        values_[set].push_back({data_[set].back(), LW_F32, 1, &length_, stride == 1 ? nullptr : &stride_});
      }
    }
  }
  Arrays(const Arrays&) = delete;

  std::span<const lw_value> values(int set) const { return values_[set]; }
  void* const* data(int set) const { return data_[set].data(); }
  float* at(int set, int array) const { return static_cast<float*>(data_[set][array]); }

 private:
  static constexpr std::size_t kFloatsInLine = 16;
  struct alignas(64) Line {
    float floats[kFloatsInLine];
  };

  std::int64_t length_;
  std::int64_t stride_;
  std::vector<Line> memory_;
  std::vector<void*> data_[2];
  std::vector<lw_value> values_[2];
};

std::vector<std::int64_t> starts_of(int count, std::int64_t distance) {
  std::vector<std::int64_t> starts(count);
  for (int k = 0; k < count; ++k) starts[k] = k * distance;
  return starts;
}

auto calling(const lanewise::Kernel& kernel, const Arrays& arrays, const lw_cancel* cancel = nullptr) {
  return [kernel, &arrays, cancel](int set) {
    const std::span<const lw_value> args = arrays.values(set);
    lanewise::throw_if(lw_call_cancellable(kernel.get(), args.data(), args.size(), nullptr, 0, cancel));
  };
}

void require_ok(lw_status status) {
  if (status != LW_OK) throw std::runtime_error("a prepared call has failed");
}

/// With `sets` of 1, the arrays stay where they are.
auto running(const lanewise::Kernel& kernel, const Arrays& arrays, int sets = 2) {
  const auto prepared = std::make_shared<lanewise::Prepared>(kernel.prepare(arrays.values(0)));
  return [prepared, handle = prepared->get(), &arrays, sets](int set) {
    require_ok(lw_prepared_run(handle, arrays.data(set & (sets - 1))));
  };
}

/// As a C compiler vectorizes it when it knows that the arrays do not overlap.
[[gnu::target("avx2")]] void add_nine(const float* a, const float* b, const float* c, const float* d, const float* e,
                                      const float* f, const float* g, const float* h, const float* j, float* y,
                                      std::int64_t n) {
  using Vector [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = float;
  const auto at = [](const float* element) { return reinterpret_cast<const Vector*>(element); };
  std::int64_t i = 0;
  for (; i + 8 <= n; i += 8) {
    *reinterpret_cast<Vector*>(y + i) = *at(a + i) + *at(b + i) + *at(c + i) + *at(d + i) + *at(e + i) + *at(f + i) +
                                        *at(g + i) + *at(h + i) + *at(j + i);
  }
  for (; i < n; ++i) y[i] = a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i] + j[i];
}

auto calling_c(const Arrays& arrays) {
  return [&arrays](int set) {
    static volatile auto function = add_nine;  // So that it is not inlined, nor its length known.
    const auto x = [&](int array) { return arrays.at(set, array); };
    function(x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7), x(8), x(9), *arrays.values(set)[0].shape);
  };
}

/// Adds nine arrays into a tenth, after the statements of `prologue`. The target is that of the C function.
lanewise::Kernel adder(const std::string& type, const std::string& prologue = "", lanewise::Options options = {}) {
  std::string source = type == "T" ? "kernel k<T>(" : "kernel k(";
  for (const char name : std::string_view("abcdefghj")) source += name + (": " + type) + "[n], ";
  source += "y: out " + type + "[n]) {\n" + prologue + "\ny = a + b + c + d + e + f + g + h + j }\n";
  options.target("avx2").add_function(
      "same", +[](std::int64_t x) { return x; });
  return lanewise::compile(source + "extern fn same(x: i64) -> i64", options).kernel("k");
}

void time_ten_arrays() {
  constexpr std::int64_t kLength = 64;
  std::vector<std::int64_t> starts = starts_of(10, kLength);
  const Arrays dense(starts, kLength);
  const Arrays empty(starts, 0);
  const Arrays strided(starts_of(10, 2 * kLength), kLength, 2);
  starts.back() = starts.front();
  const Arrays in_place(starts, kLength);
  const lanewise::Kernel add = adder("f32");
  const lanewise::Cancel cancel;

  Race race;
  race.add("bare C", calling_c(dense));
  race.add("dense", calling(add, dense));
  race.add("in place", calling(add, in_place));
  race.add("cancellable", calling(add, dense, cancel.get()));
  race.add("timeout", calling(adder("f32", "", std::move(lanewise::Options().timeout_ms(1000))), dense));
  race.add("generic", calling(adder("T"), dense));
  race.add("specialised", calling(add.specialize({{"n", kLength}}), dense));
  race.add("with a scratch array", calling(adder("f32", "var t: i64[n]; t[i64(a[0])] = 1; assert(t[1] == 0)"), dense));
  race.add("with an extern fn", calling(adder("f32", "assert(same(n) >= 0)"), dense));
  race.add("prepared, same addresses", running(add, dense, 1));
  race.add("prepared", running(add, dense));
  race.add("prepared, in place", running(add, in_place));
  lanewise::Prepared prepared = add.prepare(dense.values(0));
  race.add("prepared, with shapes", [&](int set) { require_ok(prepared.call(dense.values(set))); });
  using In = std::span<const float>;
  const auto x = [&](int set, int array) { return std::span(dense.at(set, array), *dense.values(set)[0].shape); };
  const In some = x(0, 0);
  auto typed = add.typed<void(In, In, In, In, In, In, In, In, In, std::span<float>)>().prepare(
      some, some, some, some, some, some, some, some, some, x(0, 9));
  race.add("prepared, typed C++", [&](int s) {
    require_ok(typed(x(s, 0), x(s, 1), x(s, 2), x(s, 3), x(s, 4), x(s, 5), x(s, 6), x(s, 7), x(s, 8), x(s, 9)).status);
  });
  race.run("ten arrays of 64 elements, and the time beyond bare C");

  Race of_empty;
  of_empty.add("bare C", calling_c(empty));
  of_empty.add("empty", calling(add, empty));
  of_empty.add("prepared", running(add, empty));
  of_empty.run("ten empty arrays");

  Race of_strided;
  of_strided.add("prepared", running(add, strided));
  of_strided.add("strided", calling(add, strided));
  of_strided.run("ten arrays of 64 elements with a stride of 2");
}

/// The kernels do nothing but check the lengths.
void time_many_arrays(int count) {
  const auto idle = [&](int written) {
    std::string source = "kernel k(";
    for (int k = 0; k < count; ++k) source += "x" + std::to_string(k) + (k < written ? ": mut f32[n]," : ": f32[n],");
    source.back() = ')';
    return lanewise::compile(source + " {}").kernel("k");
  };
  std::vector<std::int64_t> starts = starts_of(count, 4);
  std::ranges::shuffle(starts, std::mt19937(1));
  const Arrays apart(starts, 4);
  const Arrays same(starts_of(count, 0), 4);
  const Arrays interleaved(starts_of(count, 1), 4, count);
  const lanewise::Kernel one_written = idle(1);
  const lanewise::Kernel all_written = idle(count);

  const int calls = 2000 / count;
  Race race;
  race.add("one written", calling(one_written, apart), calls);
  race.add("all written", calling(all_written, apart), calls);
  race.add("all written, all the same", calling(all_written, same), calls);
  race.add("all written, interleaved", calling(all_written, interleaved), calls);
  race.add("prepared, one written", running(one_written, apart), calls);
  race.add("prepared, all written", running(all_written, apart), calls);
  race.run(std::to_string(count) + " arrays, and a kernel with no body");
}

void time_calls() {
  if (!lanewise::host_supports("avx2")) return;
  time_ten_arrays();
  for (const int count : {10, 100, 1000}) time_many_arrays(count);
}

/// The worst of several delays past the moment at which a call should stop.
void time_stopping(bool by_timeout) {
  constexpr std::chrono::milliseconds kRunTime{10};
  lanewise::Options options;
  options.timeout_ms(by_timeout ? kRunTime.count() : 0);
  const auto spin = lanewise::compile("kernel spin() { while true {} }", options).kernel("spin").typed<void()>();
  double worst = 0;
  for (int round = 0; round < 20; ++round) {
    lanewise::Cancel cancel;
    const Clock::time_point due = Clock::now() + kRunTime;
    const std::jthread canceller([&] {
      std::this_thread::sleep_until(due);
      if (!by_timeout) cancel.request();
    });
    try {
      spin.cancellable(cancel);
    } catch (const lanewise::Error&) {
      worst = std::max(worst, seconds_since(due));
    }
  }
  std::printf("stopping by %s: at most %.2f ms late\n", by_timeout ? "timeout" : "cancelling", worst * 1e3);
}

void print_footprint(int cycles) {
  long pages = 0;
  long resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  std::ifstream maps("/proc/self/maps");
  const long mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  std::printf("after %d compile-and-free cycles: %ld KB resident, %ld mappings\n", cycles,
              resident_pages * getpagesize() / 1024, mappings);
}

void watch_cycles() {
  for (int cycle = 1; cycle <= 100'000; ++cycle) {
    lanewise::compile("kernel k(x: mut f32[n]) { x *= " + std::to_string(cycle) + " }");
    if (cycle == 1000 || cycle == 10'000 || cycle == 100'000) print_footprint(cycle);
  }
}

}  // namespace

int main(int argc, char** argv) {
  time_first_compile();
  time_calls();
  if (argc > 1 && std::string_view(argv[1]) == "calls") return 0;
  time_stopping(true);
  time_stopping(false);
  watch_cycles();
}
