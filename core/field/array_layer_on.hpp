// The layer on a caller's arrays, written once for every executor and tiled engine.
#pragma once

#include "core/base/scope_exit.hpp"
#include "core/field/array_kernels.hpp"
#include "core/field/layer.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {

/// Arrays in the executor's own memory are used where they lie. Others are copied in and out.
template <class Exec, class Engine>
class ArrayLayerOn final : public ArrayLayer {
 public:
  explicit ArrayLayerOn(ArrayModel model)
      : model_(ordered(std::move(model))),
        layer_(exec_, model_),
        order_(upload(exec_, model_.order)),
        places_(upload(exec_, inverse_of(model_.order))),
        displacement_(allocate<float>(exec_, model_.points.size())),
        plane_(upload(exec_, std::vector<Plane>(1))),
        plane_gradient_(allocate<PlaneGradient>(exec_, 1)),
        fault_(allocate<ArrayFault>(exec_, 1)),
        size_(allocate<double>(exec_, 1)),
        total_(allocate<ShapeGradient>(exec_, 1)) {}

  void forward(const BumpArrays& bumps, const Matrix& heights, StreamHandle stream) override {
    on_stream(stream, [&] {
      const FieldViews field = load(bumps);
      const View<float> out = output(heights, points_slot_);
      layer_.forward(field, model_.order.empty() ? out : displacement_.view());
      exec_.for_each(model_.order.size(),
                     WriteHeightsKernel{places_.view(), displacement_.view(), out});
      deliver(heights, points_slot_);
    });
  }

  void pull_back(const BumpArrays& bumps, const Matrix& height_gradient, const BumpArrays& gradient,
                 StreamHandle stream) override {
    on_stream(stream, [&] {
      const FieldViews field = load(bumps);
      const auto [displacement_gradient, factor] = load_gradient(height_gradient);
      gradient_.resize(exec_, bumps.centers.rows);
      layer_.pull_back(field, displacement_gradient, {gradient_.view(), plane_gradient_.view()});
      const GradientViews out{output(gradient.centers, slots_[0]),
                              output(gradient.amplitudes, slots_[1]),
                              output(gradient.radii, slots_[2]), output(gradient.angles, slots_[3]),
                              gradient.radii.columns};
      exec_.sum(bumps.centers.rows, WriteGradientKernel{gradient_.view(), 1 / factor, out},
                total_.view());
      exec_.for_each(1, WriteSharedGradientKernel{total_.view(), out});
      deliver(gradient.centers, slots_[0]);
      deliver(gradient.amplitudes, slots_[1]);
      deliver(gradient.radii, slots_[2]);
      deliver(gradient.angles, slots_[3]);
    });
  }

 private:
  /// This is room on the device for an array of the host's.
  struct Slot {
    Array<Exec, float> floats;
    Array<Exec, double> doubles;
  };

  static ArrayModel ordered(ArrayModel model) {
    if (!Engine::needs_tile_order(model)) return model;
    model.order = tile_order(model.points);
    model.points = mapped(model.order, [&](Index i) { return model.points[i]; });
    return model;
  }

  static std::vector<Index> inverse_of(const std::vector<Index>& order) {
    std::vector<Index> places(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) places[order[i]] = static_cast<Index>(i);
    return places;
  }

  static bool is_at_hand(const Matrix& matrix) { return matrix.is_on_device || Exec::kIsHost; }

  template <class Work>
  void on_stream(StreamHandle stream, const Work& work) {
    exec_.borrow_stream(stream.value_or(0));
    const ScopeExit give_back([&] { exec_.return_stream(); });
    work();
    if (!stream) exec_.wait();
  }

  template <class T>
  View<const T> at_hand(const Matrix& matrix, std::ptrdiff_t low, std::size_t size,
                        Array<Exec, T>& room) {
    const T* start = static_cast<const T*>(matrix.data) + low;
    if (is_at_hand(matrix)) return {start, size};
    room.assign(exec_, size, {start, size});
    return room.view();
  }

  MatrixView input(const Matrix& matrix, Slot& slot) {
    if (matrix.rows == 0) return {};
    const std::ptrdiff_t down = static_cast<std::ptrdiff_t>(matrix.rows - 1) * matrix.row_stride;
    const std::ptrdiff_t across =
        static_cast<std::ptrdiff_t>(matrix.columns - 1) * matrix.column_stride;
    const std::ptrdiff_t low = min_of<std::ptrdiff_t>(down, 0) + min_of<std::ptrdiff_t>(across, 0);
    const std::size_t size = std::abs(down) + std::abs(across) + 1;
    MatrixView view{{}, {}, -low, matrix.rows > 1 ? matrix.row_stride : 0, matrix.column_stride};
    if (matrix.is_double) {
      view.doubles = at_hand(matrix, low, size, slot.doubles);
    } else {
      view.floats = at_hand(matrix, low, size, slot.floats);
    }
    return view;
  }

  View<float> output(const Matrix& matrix, Slot& slot) {
    const std::size_t size = matrix.rows * matrix.columns;
    if (is_at_hand(matrix)) return {static_cast<float*>(matrix.data), size};
    slot.floats.resize(exec_, size);
    return slot.floats.view();
  }

  void deliver(const Matrix& matrix, Slot& slot) {
    if (!is_at_hand(matrix)) exec_.read(slot.floats.view(), static_cast<float*>(matrix.data));
  }

  /// The engines trust their input, so the host waits here for the verdict on it.
  FieldViews load(const BumpArrays& given) {
    bumps_.resize(exec_, given.centers.rows);
    exec_.sum(given.centers.rows,
              ReadBumpsKernel{input(given.centers, slots_[0]), input(given.amplitudes, slots_[1]),
                              input(given.radii, slots_[2]), input(given.angles, slots_[3]),
                              given.origin, model_.scales, given.radii.columns == 2,
                              model_.rules().is_cap, bumps_.view()},
              fault_.view());
    download(exec_, fault_.view())[0].raise();
    return {bumps_.view(), plane_.view()};
  }

  /// Returns the gradient as the engine takes it, and the power of 2 that it was multiplied by.
  std::pair<View<const float>, double> load_gradient(const Matrix& matrix) {
    // The engines' float sums keep their precision while the mean size lies in this range.
    constexpr Range kSafeSizes{0x1p-30, 0x1p10};
    ReadGradientKernel read{order_.view(), input(matrix, points_slot_), 1, displacement_.view()};
    const bool is_ready = model_.order.empty() && !matrix.is_double && matrix.row_stride == 1;
    if (!is_ready) exec_.for_each(matrix.rows, read);
    const View<const float> values = is_ready ? read.given.floats : displacement_.view();
    exec_.sum(divide_up(matrix.rows, SizeKernel::kRun), SizeKernel{values}, size_.view());
    const double mean = download(exec_, size_.view())[0] / static_cast<double>(matrix.rows);
    if (mean == 0 || (mean > kSafeSizes.low && mean < kSafeSizes.high)) return {values, 1};
    exec_.sum(matrix.rows, FindBadGradientKernel{read.given}, fault_.view());
    download(exec_, fault_.view())[0].raise();
    read.factor = std::ldexp(1.0, -std::ilogb(min_of<double>(mean, FLT_MAX)));
    exec_.for_each(matrix.rows, read);
    return {displacement_.view(), read.factor};
  }

  Exec exec_;
  ArrayModel model_;
  FieldLayer<Exec, Engine> layer_;
  Buffer<Exec, Index> order_, places_;
  Buffer<Exec, float> displacement_;  ///< It holds the displacements or their gradient.
  Buffer<Exec, Plane> plane_;
  Buffer<Exec, PlaneGradient> plane_gradient_;
  Buffer<Exec, ArrayFault> fault_;
  Buffer<Exec, double> size_;
  Buffer<Exec, ShapeGradient> total_;
  Array<Exec, Bump> bumps_;
  Array<Exec, BumpGradient> gradient_;
  std::array<Slot, 4> slots_;
  Slot points_slot_;
};

}  // namespace bumpfit
