#include "core/base/parallel.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <vector>

namespace bumpfit {

void parallel_runs(std::size_t count, std::size_t grain, Callback<std::size_t, std::size_t> run) {
  using Items = tbb::blocked_range<std::size_t>;
  if (count == 0) return;
  if (count <= grain) return run(0, count);
  tbb::parallel_for(Items(0, count, grain),
                    [run](const Items& items) { run(items.begin(), items.end()); });
}

void parallel_splat(std::size_t count, std::size_t grain, std::span<std::int64_t> canvas,
                    Callback<std::size_t, std::size_t, std::int64_t*> run) {
  tbb::enumerable_thread_specific<std::vector<std::int64_t>> drafts(canvas.size(), 0);
  parallel_runs(count, grain, [&](std::size_t first, std::size_t end) {
    run(first, end, drafts.local().data());
  });
  for (const std::vector<std::int64_t>& draft : drafts) {
    for (std::size_t k = 0; k < draft.size(); ++k) canvas[k] += draft[k];
  }
}

void parallel_invoke(Callback<> one, Callback<> other) { tbb::parallel_invoke(one, other); }

}  // namespace bumpfit
