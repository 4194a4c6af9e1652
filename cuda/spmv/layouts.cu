// Which layout a matrix gets: the one that is named, the first that suits it, or the fastest.
#include "spmv/layouts.cuh"

#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace spry {
namespace {

// In the order of the option.
const struct {
  const char *name;
  layout_maker *make;
  const char *grounds;
} layouts[] = {
    {"binned", make_binned_plan, "the matrix is too small to fill the GPU"},
    {"banded", make_banded_plan, "a few diagonals hold it in fewer bytes than its entries take"},
    {"patches", make_patches_plan, "its graph is that of a mesh"},
    {"packed", make_packed_plan, "neighbouring rows have nearby columns"},
    {"sorted", make_sorted_plan, "its columns are scattered, or its rows very unequal"},
};

template <size_t size>
__attribute__((format(printf, 2, 3))) void append(char (&text)[size], const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + strlen(text), size - strlen(text), format, arguments);
  va_end(arguments);
}

spry_status take_packed(spry_device *device, const spry_sparse &A, const char *grounds,
                        layout_pointer &plan) {
  SPRY_TRY(make_packed_plan(device, A, false, plan));
  append(plan->summary, "; chosen as %s", grounds);
  return SPRY_OK;
}

spry_status take_named(spry_device *device, const spry_sparse &A, layout_pointer &plan) {
  SPRY_TRY(layouts[device->options->layout - 1].make(device, A, false, plan));
  if (!plan) return take_packed(device, A, "the layout that was named cannot hold it", plan);
  append(plan->summary, "; chosen by name");
  return SPRY_OK;
}

spry_status take_first_that_suits(spry_device *device, const spry_sparse &A, layout_pointer &plan) {
  for (const auto &layout : layouts) {
    SPRY_TRY(layout.make(device, A, true, plan));
    if (!plan) continue;
    append(plan->summary, "; chosen as %s", layout.grounds);
    return SPRY_OK;
  }
  return take_packed(device, A, "no other layout suits it", plan);
}

// Times SpMVs on vectors of its own.
class trial {
public:
  trial(spry_device *device, const spry_sparse &A) : device_(device), A_(A) {}

  spry_status open() {
    const int64_t size = spry_type_size(A_.type);
    SPRY_TRY(x_.allocate(A_.cols * size));
    SPRY_TRY(y_.allocate(A_.rows * size));
    // Ordinary numbers in every type. Zeros might run faster than the user's data.
    return fill(device_, x_.get(), 0x3f, A_.cols * size);
  }

  // The least of a few rounds, since whatever disturbs one makes it longer.
  spry_status time(layout_plan &plan, double &us) {
    constexpr int rounds = 3, most_calls = 16;
    constexpr double round_us = 300;
    SPRY_TRY(time_round(plan, 1, us)); // which may have to load the kernel
    for (int round = 0; round < rounds; round++) {
      double latest;
      SPRY_TRY(time_round(plan, std::clamp<double>(round_us / us, 2, most_calls), latest));
      us = std::min(us, latest);
    }
    return SPRY_OK;
  }

  // Leaves the plan in its fastest shape. `us` comes as the time of the present one.
  spry_status find_shape(layout_plan &plan, double &us) {
    const launch_shape usual = plan.shape;
    launch_shape best = usual;
    for (int threads = block_size / 4; usual.threads > 0 && threads <= block_size; threads *= 2)
      for (const bool is_deep : {false, true}) {
        double latest;
        plan.shape = {threads, is_deep};
        SPRY_TRY(time(plan, latest));
        if (latest < clear_gain * us) us = latest, best = plan.shape;
      }
    plan.shape = best;
    if (usual.threads > 0)
      append(plan.summary, ", in %s blocks of %d threads", best.is_deep ? "deep" : "shallow",
             best.threads);
    return SPRY_OK;
  }

private:
  static constexpr double clear_gain = 0.99;

  spry_status time_round(layout_plan &plan, int calls, double &us) {
    spry_dense_operands args{};
    args.alpha = spry_real(1), args.columns = 1;
    args.x = {x_.get(), 1, A_.cols}, args.y = {y_.get(), 1, A_.rows};
    SPRY_TRY(wait(device_));
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; k++) SPRY_TRY(plan.multiply(A_, args));
    SPRY_TRY(wait(device_));
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - start;
    us = spent.count() / calls;
    return SPRY_OK;
  }

  spry_device *device_;
  const spry_sparse &A_;
  device_array<char> x_{device_}, y_{device_};
};

// A layout for which there is no room beside the best so far is passed over.
spry_status take_fastest(spry_device *device, const spry_sparse &A, layout_pointer &best) {
  const spry_options &o = *device->options;
  trial timer(device, A);
  SPRY_TRY(timer.open());
  char times[160] = "";
  double least_us = 0;
  for (const auto &layout : layouts) {
    if (o.layout != SPRY_AUTO && &layout != &layouts[o.layout - 1]) continue;
    layout_pointer plan;
    const spry_status status = layout.make(device, A, false, plan);
    if (status != SPRY_ERR_MEMORY) SPRY_TRY(status);
    if (!plan) continue;
    double us;
    SPRY_TRY(timer.time(*plan, us));
    if (o.tune == SPRY_TUNE_FULL) SPRY_TRY(timer.find_shape(*plan, us));
    append(times, "%s%s %.1f", *times ? ", " : "", layout.name, us);
    if (!best || us < least_us) least_us = us, best = std::move(plan);
  }
  if (best) append(best->summary, "; chosen by timing: %s microseconds", times);
  return SPRY_OK;
}

spry_status choose_for_vectors(spry_device *device, const spry_sparse &A, layout_pointer &plan) {
  if (device->options->tune) {
    const spry_status status = take_fastest(device, A, plan);
    if (plan || (status != SPRY_OK && status != SPRY_ERR_MEMORY)) return status;
  }
  return device->options->layout == SPRY_AUTO ? take_first_that_suits(device, A, plan)
                                              : take_named(device, A, plan);
}

} // namespace

spry_status choose_layout(spry_device *device, const spry_sparse &A, spry_task task,
                          plan_pointer &plan) {
  layout_pointer chosen;
  SPRY_TRY(task == SPRY_MULTIPLY_BLOCKS ? make_packed_plan(device, A, false, chosen)
                                        : choose_for_vectors(device, A, chosen));
  plan = std::move(chosen);
  return SPRY_OK;
}

} // namespace spry
