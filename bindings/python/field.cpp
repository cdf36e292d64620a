// bumpfit._core.Field: the layer from bumps to heights and slopes.
#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings/python/layer.hpp"
#include "core/io/config/read_config.hpp"
#include "core/setup/profile.hpp"

namespace bumpfit::python {
namespace {

class ArrayField final : public Layer {
 public:
  /// `reach` stretches a table. Any other profile of the user's has its own among the keys.
  ArrayField(const Doubles& points, double precision, const std::string& keys, double reach,
             const std::optional<nb::callable>& function, const std::string& device)
      : Layer("field", device, {"centers", "amplitudes", "radii", "angles"}) {
    Spec spec = parse_config(Document({{"field", nlohmann::json::parse(keys)}}, "Field"));
    if (!spec.field.profile.table.empty()) spec.field.profile.reach = reach;
    if (function) {
      spec.field.profile.function = [&](const std::vector<double>& rhos) {
        const auto values = nb::cast<Doubles>((*function)(to_numpy(rhos, {rhos.size()})));
        return std::vector(values.data(), values.data() + values.size());
      };
    }
    FieldShape shape = make_shape(spec.field, spec.name, notes_);
    is_cap_ = shape.is_cap();
    has_conics_ = shape.has_conics();
    inputs_.push_back(has_conics_ ? "conics" : "table");
    const nb::gil_scoped_release unlocked;
    std::vector<Point> places(points.size() / 2);
    outputs_ = {{"height_gradient", {places.size()}}, {"slope_gradient", {places.size(), 2}}};
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i] = {points.data()[2 * i], points.data()[2 * i + 1]};
    layer_ = platform_of(device_).make_array_layer(LayerModel(places, std::move(shape), precision));
  }

  void check_shapes(const std::vector<Shape>& shapes) const override {
    constexpr std::size_t kMostSamples = 1'000'000;
    const bool has_table = shapes.size() > kFifth && !has_conics_;
    if (const Shape& table = shapes.back();
        has_table && (table.size() != 1 || table[0] < 2 || table[0] > kMostSamples))
      refuse("table", fmt::format("must have the shape (N,), with N from 2 to {}, but has {}",
                                  kMostSamples, text_of(table)));
    const Shape& centers = shapes.at(kCenters);
    if (centers.size() != 2 || centers[1] != 2 || centers[0] > kMostBumps)
      refuse("centers", fmt::format("must have the shape (K, 2), with K at most {}, but has {}",
                                    kMostBumps, text_of(centers)));
    for (std::size_t k = kAmplitudes; k < (has_table ? kFifth : shapes.size()); ++k) {
      const Shape& shape = shapes.at(k);
      const bool may_be_pairs = k == kRadii;
      const bool has_pairs = may_be_pairs && shape.size() == 2 && shape[1] == 2;
      if (!shape.empty() &&
          ((shape.size() > 1 && !has_pairs) || (shape[0] != centers[0] && shape[0] != 1))) {
        refuse(
            inputs_[k],
            fmt::format("must be a scalar or have the shape ({},){}, like the centers, but has {}",
                        centers[0], may_be_pairs ? fmt::format(" or ({}, 2)", centers[0]) : "",
                        text_of(shape)));
      }
      if (has_pairs && is_cap_ && !has_table)
        refuse("radii", fmt::format("a {} cap is round; give it one radius",
                                    has_conics_ ? "conic" : "spherical"));
    }
  }

 private:
  bool is_cap_ = false;
  bool has_conics_ = false;
};

}  // namespace

void bind_field(nb::module_& module) {
  nb::class_<ArrayField, Layer>(module, "Field")
      .def(nb::init<const Doubles&, double, const std::string&, double,
                    const std::optional<nb::callable>&, const std::string&>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace bumpfit::python
