// The field's layer on a caller's arrays, written once for every executor and tiled engine.
#pragma once

#include "core/field/array_kernels.hpp"
#include "core/field/direct_engine.hpp"
#include "core/field/layer.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {

/// The tiled engine serves plain heights, and the direct one serves slopes and tables.
template <class Exec, class Engine>
class ArrayLayerOn final : public ArrayLayer {
 public:
  explicit ArrayLayerOn(LayerModel model)
      : model_(ordered(std::move(model))),
        layer_(exec_, model_),
        order_(upload(exec_, model_.order)),
        places_(upload(exec_, inverse_of(model_.order))),
        displacement_(allocate<float>(exec_, model_.points.size())),
        plane_(upload(exec_, std::vector<Plane>(1))),
        plane_gradient_(allocate<PlaneGradient>(exec_, 1)),
        size_(allocate<double>(exec_, 1)),
        total_(allocate<ShapeGradient>(exec_, 1)) {}

  void forward(const ArrayCall& call, Matrices outputs) override {
    access_.on_stream(call.stream, [&] {
      const FieldViews field = load(call);
      const View<float> heights = access_.output(outputs[0], outputs_[0]);
      if (outputs.size() > 1 || has_table(call)) {
        direct(call).forward(
            field, heights,
            outputs.size() > 1 ? access_.output(outputs[1], outputs_[1]) : View<float>());
      } else {
        layer_.forward(field, model_.order.empty() ? heights : displacement_.view());
        exec_.for_each(model_.order.size(),
                       WriteHeightsKernel{places_.view(), displacement_.view(), heights});
      }
      for (std::size_t k = 0; k < outputs.size(); ++k) access_.deliver(outputs[k], outputs_[k]);
    });
  }

  void pull_back(const ArrayCall& call, Matrices by_outputs, Matrices by_inputs) override {
    access_.on_stream(call.stream, [&] {
      const FieldViews field = load(call);
      const auto out = [&](FieldInput k) { return access_.output(by_inputs[k], inputs_[k]); };
      gradient_.resize(exec_, field.bumps.size());
      const FieldGradientViews gradient{gradient_.view(), plane_gradient_.view()};
      double factor = 1;
      if (by_outputs.size() > 1 || has_table(call)) {
        const View<const float> by_heights =
            access_.checked("height_gradient", by_outputs[0], outputs_[0]);
        const View<const float> by_slopes =
            by_outputs.size() > 1 ? access_.checked("slope_gradient", by_outputs[1], outputs_[1])
                                  : View<const float>();
        std::vector<double> by_table;
        direct(call).pull_back(field, by_heights, gradient, false, by_slopes,
                               has_table(call) ? &by_table : nullptr);
        if (has_table(call)) exec_.write(out(kFifth), converted<float>(by_table).data());
      } else {
        layer_.pull_back(field, load_gradient(by_outputs[0], factor), gradient);
      }
      const GradientViews views{out(kCenters),
                                out(kAmplitudes),
                                out(kRadii),
                                out(kAngles),
                                has_conics(call) ? out(kFifth) : View<float>(),
                                by_inputs[kRadii].columns};
      exec_.sum(field.bumps.size(), WriteGradientKernel{gradient_.view(), 1 / factor, views},
                total_.view());
      exec_.for_each(1, WriteSharedGradientKernel{total_.view(), views});
      for (std::size_t k = 0; k < by_inputs.size(); ++k) access_.deliver(by_inputs[k], inputs_[k]);
    });
  }

 private:
  using Slot = typename ArrayAccess<Exec>::Slot;
  using DirectLayer = FieldLayer<Exec, DirectEngine<Exec, float>>;

  /// Its points keep the caller's order.
  struct Direct {
    FieldModel model;
    DirectLayer layer;

    Direct(Exec& exec, FieldModel given) : model(std::move(given)), layer(exec, model) {}
  };

  [[nodiscard]] bool has_conics(const ArrayCall& call) const {
    return call.inputs.size() > kFifth && model_.shape.has_conics();
  }
  [[nodiscard]] bool has_table(const ArrayCall& call) const {
    return call.inputs.size() > kFifth && !has_conics(call);
  }

  static LayerModel ordered(LayerModel model) {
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

  /// The layers with and without a table of the caller's are each made when they are first needed.
  DirectLayer& direct(const ArrayCall& call) {
    std::optional<Direct>& own = direct_[has_table(call) ? 1 : 0];
    if (!own) {
      FieldModel model = static_cast<const FieldModel&>(model_);
      for (std::size_t i = 0; i < model_.order.size(); ++i)
        model.points[model_.order[i]] = model_.points[i];
      if (has_table(call)) model.shape.profile = kProfileId<Tabulated>;
      own.emplace(exec_, std::move(model));
    }
    if (!has_table(call)) return own->layer;
    const std::vector<float> samples =
        download(exec_, access_.checked("table", call.inputs[kFifth], inputs_[kFifth]));
    if (samples.back() != 0)
      throw std::invalid_argument("table: must end with 0, which is the profile at its rim");
    own->layer.engine().set_table(converted<double>(samples));
    return own->layer;
  }

  /// The engines trust their input, so the host waits here for the verdict on it.
  FieldViews load(const ArrayCall& call) {
    const auto in = [&](FieldInput k) { return access_.input(call.inputs[k], inputs_[k]); };
    bumps_.resize(exec_, call.inputs[kCenters].rows);
    access_.check(call.inputs[kCenters].rows,
                  ReadBumpsKernel{in(kCenters), in(kAmplitudes), in(kRadii), in(kAngles),
                                  has_conics(call) ? in(kFifth) : MatrixView(), call.origin,
                                  model_.scales, call.inputs[kRadii].columns == 2,
                                  model_.rules().is_cap && !has_table(call), bumps_.view()});
    return {bumps_.view(), plane_.view()};
  }

  /// Returns the gradient as the tiled engine takes it. It multiplies that and `factor` by a power
  /// of 2.
  View<const float> load_gradient(const Matrix& matrix, double& factor) {
    // The engines' float sums keep their precision while the mean size lies in this range.
    constexpr Range kSafeSizes{0x1p-30, 0x1p10};
    ReadGradientKernel read{order_.view(), access_.input(matrix, outputs_[0]), 1,
                            displacement_.view()};
    const bool is_ready = model_.order.empty() && !matrix.is_double && matrix.row_stride == 1;
    if (!is_ready) exec_.for_each(matrix.rows, read);
    const View<const float> values = is_ready ? read.given.floats : displacement_.view();
    exec_.sum(divide_up(matrix.rows, SizeKernel::kRun), SizeKernel{values}, size_.view());
    const double mean = download(exec_, size_.view())[0] / static_cast<double>(matrix.rows);
    if (mean == 0 || (mean > kSafeSizes.low && mean < kSafeSizes.high)) return values;
    access_.check(matrix.rows, FindBadGradientKernel{read.given}, "height_gradient");
    read.factor = std::ldexp(1.0, -std::ilogb(min_of<double>(mean, FLT_MAX)));
    exec_.for_each(matrix.rows, read);
    factor *= read.factor;
    return displacement_.view();
  }

  Exec exec_;
  ArrayAccess<Exec> access_{exec_};
  LayerModel model_;
  FieldLayer<Exec, Engine> layer_;
  Buffer<Exec, Index> order_, places_;
  Buffer<Exec, float> displacement_;  ///< It holds the displacements or their gradient.
  Buffer<Exec, Plane> plane_;
  Buffer<Exec, PlaneGradient> plane_gradient_;
  Buffer<Exec, double> size_;
  Buffer<Exec, ShapeGradient> total_;
  Array<Exec, Bump> bumps_;
  Array<Exec, BumpGradient> gradient_;
  std::array<std::optional<Direct>, 2> direct_;
  std::array<Slot, kFieldInputs> inputs_;
  std::array<Slot, 2> outputs_;
};

}  // namespace bumpfit
