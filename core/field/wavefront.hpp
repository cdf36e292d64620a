// The reference engine: lay out all vertex-center pairs, evaluate them, scatter-reduce them into
// the vertices, and run the primitives' adjoints back. In double, a chunk of vertices at a time.
#pragma once

#include "core/base/groups.hpp"
#include "core/base/primitives/layout.hpp"
#include "core/base/primitives/scatter.hpp"
#include "core/base/transfer.hpp"
#include "core/field/engine.hpp"
#include "core/field/pair.hpp"

namespace bumpfit {
namespace wavefront_kernels {

/// One chunk's pairs, side by side.
struct Pairs {
  ProfileId profile;
  Reduce reduce;
  View<const Cubic<double>> table;
  View<const BumpFrame> frames;
  View<const Point> points;

  [[nodiscard]] BUMPFIT_INLINE Pair<double> at(const BumpFrame& frame, std::size_t i) const {
    const Point d = points[i] - frame.center;
    return pair_at<true>(localize<double>(frame, frame.center), d.x, d.y);
  }
};

struct Evaluate {
  Pairs pairs;
  View<double> heights;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const BumpFrame frame = pairs.frames[i];
    const double q = pairs.at(frame, i).q;
    heights.set(i, Profiles::visit(pairs.profile, [&](auto profile) {
                  using Profile = decltype(profile);
                  const double height =
                      frame.amplitude * profile_value<Profile>(q, {frame.bulge, pairs.table});
                  // A bump that is absent here must not tie with the 0.
                  const bool absent = height == 0 && !within_reach<Profile>(q);
                  if (absent && pairs.reduce != Reduce::kSum)
                    return -double{reduce_sign(pairs.reduce)};
                  return height;
                }));
  }
};

struct EvaluateAdjoint {
  Pairs pairs;
  View<const double> upstream;
  View<Moments<double>> moments;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const BumpFrame frame = pairs.frames[i];
    const ProfileArgs<double> args{frame.bulge, pairs.table};
    const Pair<double> pair = pairs.at(frame, i);
    moments.set(i, Profiles::visit(pairs.profile, [&](auto profile) {
                  using Profile = decltype(profile);
                  const double value = profile_value<Profile>(pair.q, args);
                  Moments<double> sums;
                  if (frame.elliptical) {
                    pair_adjoint<Profile, true>(pair, value, upstream[i], args, sums);
                  } else {
                    pair_adjoint<Profile, false>(pair, value, upstream[i], args, sums);
                  }
                  return sums;
                }));
  }
};

struct AddPlane {
  View<const PlaneFrame> plane;
  View<const Point> points;
  View<const double> reduced;
  View<double> displacement;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    displacement.set(i, reduced[i] + plane[0].level + dot(plane[0].slope, points[i]));
  }
};

struct AddPlaneAdjoint {
  View<const Point> points;
  View<const double> upstream;

  BUMPFIT_INLINE PlaneMoments operator()(std::size_t i) const {
    return {upstream[i], upstream[i] * points[i]};
  }
};

}  // namespace wavefront_kernels

template <class Exec>
class WavefrontEngine {
 public:
  using Real = double;

  WavefrontEngine(Exec& exec, const FieldModel& model, FusedLoss)
      : exec_(exec),
        shape_(model.shape),
        table_(upload(exec, model.shape.table)),
        points_(upload(exec, model.points)) {}

  void resize(std::size_t bumps) {
    chunk_ = clamped<std::size_t>(Exec::kWavefrontPairs / max_of<std::size_t>(bumps, 1), 1,
                                  points_.view().size());
    vertices_ = upload(exec_, all_indices(chunk_));
    zeros_ = upload(exec_, std::vector<double>(chunk_));
    reduced_ = allocate<double>(exec_, chunk_);
    ties_ = allocate<Index>(exec_, chunk_);
    pair_frames_ = allocate<BumpFrame>(exec_, chunk_ * bumps);
    pair_points_ = allocate<Point>(exec_, chunk_ * bumps);
    pair_vertices_ = allocate<Index>(exec_, chunk_ * bumps);
    pair_heights_ = allocate<double>(exec_, chunk_ * bumps);
    pair_gradients_ = allocate<double>(exec_, chunk_ * bumps);
    pair_moments_ = allocate<Moments<double>>(exec_, chunk_ * bumps);
  }

  void forward(const Frames& frames, View<double> displacement) {
    for (std::size_t first = 0; first < displacement.size(); first += chunk_) {
      const View<const Point> points = chunk_points(first);
      const Scatter scatter = reduce_chunk(frames, points).scatter;
      exec_.for_each(points.size(),
                     wavefront_kernels::AddPlane{frames.plane, points, scatter.result,
                                                 displacement.slice(first, points.size())});
    }
  }

  void backward(const Frames& frames, View<const double> upstream, const MomentViews& moments) {
    exec_.sum(upstream.size(), wavefront_kernels::AddPlaneAdjoint{points_.view(), upstream},
              moments.plane);
    exec_.fill(moments.bumps, Moments<double>{});
    for (std::size_t first = 0; first < upstream.size(); first += chunk_) {
      const View<const Point> points = chunk_points(first);
      const Chunk chunk = reduce_chunk(frames, points);
      const std::size_t pairs = chunk.scatter.source.size();
      const View<double> gradients = pair_gradients_.view().first(pairs);
      const View<Moments<double>> pair_moments = pair_moments_.view().first(pairs);
      exec_.fill(gradients, 0.0);
      scatter_reduce_source_adjoint(exec_, chunk.scatter, upstream.slice(first, points.size()),
                                    gradients);
      exec_.for_each(pairs,
                     wavefront_kernels::EvaluateAdjoint{chunk.pairs, gradients, pair_moments});
      repeat_adjoint(exec_, pair_moments, points.size(), moments.bumps);
    }
  }

 private:
  struct Chunk {
    wavefront_kernels::Pairs pairs;
    Scatter scatter;
  };

  View<const Point> chunk_points(std::size_t first) {
    return points_.view().slice(first, min_of(chunk_, points_.view().size() - first));
  }

  Chunk reduce_chunk(const Frames& frames, View<const Point> points) {
    const std::size_t count = points.size();
    const std::size_t pairs = count * frames.bumps.size();
    const View<BumpFrame> pair_frames = pair_frames_.view().first(pairs);
    const View<Point> pair_points = pair_points_.view().first(pairs);
    const View<Index> pair_vertices = pair_vertices_.view().first(pairs);
    const View<double> pair_heights = pair_heights_.view().first(pairs);
    const ScatterOp op = shape_.reduce == Reduce::kSum   ? ScatterOp::kAdd
                         : shape_.reduce == Reduce::kMax ? ScatterOp::kMax
                                                         : ScatterOp::kMin;
    const Chunk chunk{{shape_.profile, shape_.reduce, table_.view(), pair_frames, pair_points},
                      {op, 1, pair_heights, pair_vertices, zeros_.view().first(count),
                       reduced_.view().first(count), ties_.view().first(count)}};

    repeat(exec_, frames.bumps, count, pair_frames);
    tile(exec_, points, pair_points);
    tile(exec_, vertices_.view().first(count), pair_vertices);
    exec_.for_each(pairs, wavefront_kernels::Evaluate{chunk.pairs, pair_heights});
    scatter_reduce(exec_, chunk.scatter);
    return chunk;
  }

  Exec& exec_;
  const FieldShape& shape_;
  Buffer<Exec, Cubic<double>> table_;
  Buffer<Exec, Point> points_, pair_points_;
  std::size_t chunk_ = 1;  ///< This many vertices are laid out at a time.
  Buffer<Exec, Index> vertices_, ties_, pair_vertices_;
  Buffer<Exec, double> zeros_, reduced_, pair_heights_, pair_gradients_;
  Buffer<Exec, BumpFrame> pair_frames_;
  Buffer<Exec, Moments<double>> pair_moments_;
};

}  // namespace bumpfit
