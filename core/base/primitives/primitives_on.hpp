// `Primitives` on one executor: check, upload, run, download.
#pragma once

#include "bumpfit/primitives.hpp"
#include "core/base/primitives/checks.hpp"
#include "core/base/primitives/layout.hpp"
#include "core/base/primitives/scatter.hpp"
#include "core/base/transfer.hpp"

namespace bumpfit {

template <class Exec>
class PrimitivesOn final : public Primitives {
 public:
  Values repeat(const Values& input, std::size_t times) override {
    return run(input, checked_product("repeat", input.size(), times),
               [&](auto in, auto out) { bumpfit::repeat(exec_, in, times, out); });
  }

  Values repeat_adjoint(const Values& gradient, std::size_t times) override {
    return run(gradient, checked_blocks("repeat", gradient.size(), times),
               [&](auto in, auto out) { bumpfit::repeat_adjoint(exec_, in, times, out); });
  }

  Values tile(const Values& input, std::size_t times) override {
    return run(input, checked_product("tile", input.size(), times),
               [&](auto in, auto out) { bumpfit::tile(exec_, in, out); });
  }

  Values tile_adjoint(const Values& gradient, std::size_t times) override {
    return run(gradient, checked_blocks("tile", gradient.size(), times),
               [&](auto in, auto out) { bumpfit::tile_adjoint(exec_, in, out); });
  }

  Values gather(const Values& input, const Indices& index) override {
    auto from = upload(exec_, checked_indices("gather", index, input.size()));
    return run(input, index.size(), [&](auto in, auto out) {
      exec_.for_each(out.size(), layout_kernels::Gather<double>{in, from.view(), out});
    });
  }

  Values gather_adjoint(const Values& gradient, const Indices& index,
                        std::size_t input_size) override {
    check_size("gather: the gradient", gradient.size(), index.size());
    auto from = upload(exec_, checked_indices("gather", index, input_size));
    return run(gradient, checked_product("gather", input_size, 1), [&](auto in, auto out) {
      exec_.scatter(in.size(), layout_kernels::ScatterAdd<double>{in, from.view(), out});
    });
  }

  Values block_sum(const Values& input, std::size_t block) override {
    return run(input, checked_blocks("block_sum", input.size(), block),
               [&](auto in, auto out) { bumpfit::block_sum(exec_, in, block, out); });
  }

  Values block_sum_adjoint(const Values& gradient, std::size_t block) override {
    return run(gradient, checked_product("block_sum", gradient.size(), block),
               [&](auto in, auto out) { bumpfit::repeat(exec_, in, block, out); });
  }

  Values segment_sum(const Values& input, const Indices& offsets) override {
    auto starts = upload(exec_, checked_offsets(offsets));
    check_size("segment_sum: the input", input.size(), static_cast<std::size_t>(offsets.back()));
    return run(input, offsets.size() - 1, [&](auto in, auto out) {
      exec_.for_each(out.size(), layout_kernels::SegmentSum<double>{in, starts.view(), out});
    });
  }

  Values segment_sum_adjoint(const Values& gradient, const Indices& offsets) override {
    auto starts = upload(exec_, checked_offsets(offsets));
    check_size("segment_sum: the gradient", gradient.size(), offsets.size() - 1);
    return run(gradient, static_cast<std::size_t>(offsets.back()), [&](auto in, auto out) {
      exec_.for_each(in.size(), layout_kernels::AddToSegments<double>{in, starts.view(), out});
    });
  }

  Values scatter_reduce(const ScatterInput& input) override {
    return scattered(input, [&](const Scatter& s) { return download(exec_, s.result); });
  }

  ScatterGradient scatter_reduce_adjoint(const ScatterInput& input,
                                         const Values& gradient) override {
    check_size("scatter_reduce: the gradient", gradient.size(), input.destination.size());
    return scattered(input, [&](const Scatter& s) {
      const auto to_source = [&](auto in, auto out) {
        scatter_reduce_source_adjoint(exec_, s, in, out);
      };
      const auto to_destination = [&](auto in, auto out) {
        exec_.for_each(out.size(), scatter_kernels::PullToDestination{s, in, out});
      };
      return ScatterGradient{run(gradient, s.source.size(), to_source),
                             run(gradient, s.result.size(), to_destination)};
    });
  }

 private:
  /// The output starts at zero, for the adjoints to add into.
  template <class Launch>
  Values run(const Values& input, std::size_t output_size, const Launch& launch) {
    auto in = upload(exec_, input);
    auto out = upload(exec_, Values(output_size));
    launch(in.view(), out.view());
    return download(exec_, out.view());
  }

  template <class Use>
  auto scattered(const ScatterInput& input, const Use& use) {
    const std::size_t size = input.destination.size();
    const std::size_t rows = checked_blocks("scatter_reduce: the destination", size, input.width);
    check_size("scatter_reduce: the source", input.source.size(),
               checked_product("scatter_reduce", input.index.size(), input.width));
    auto index = upload(exec_, checked_indices("scatter_reduce", input.index, rows));
    auto source = upload(exec_, input.source);
    auto destination = upload(exec_, input.destination);
    auto result = allocate<double>(exec_, size);
    auto shares = allocate<Index>(exec_, size);
    const Scatter scatter{input.op,           input.width,   source.view(), index.view(),
                          destination.view(), result.view(), shares.view()};
    bumpfit::scatter_reduce(exec_, scatter);
    return use(scatter);
  }

  Exec exec_;
};

}  // namespace bumpfit
