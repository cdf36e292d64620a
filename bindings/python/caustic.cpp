// bumpfit._core.Caustic: the layer from heights to an image.
#include <nanobind/stl/string.h>

#include "bindings/python/given.hpp"
#include "bindings/python/layer.hpp"
#include "core/losses/caustic/render_layer.hpp"
#include "core/setup/design.hpp"

namespace bumpfit::python {
namespace {

class ArrayCaustic final : public Layer {
 public:
  /// The config has a mesh, and one caustic of spots.
  ArrayCaustic(const std::string& config, const Given& given, const std::string& device)
      : Layer("caustic", device, {"heights"}) {
    Spec spec = parse_config(Document(nlohmann::json::parse(config), "Caustic"));
    const nb::gil_scoped_release unlocked;
    read_inputs(spec, notes_, given.inputs);
    const Design design = prepare(std::move(spec), Purpose::kApply, notes_);
    const RenderModel model{rays_of_spots(*design.problem.losses.at(0).loss), design.domain,
                            design.problem.scales.height};
    outputs_ = {{"image_gradient", {model.rows(), model.columns()}}};
    layer_ = platform_of(device_).make_render_layer(model);
    points_ = design.top_of(design.base_mesh()).points;
  }

  void check_shapes(const std::vector<Shape>& shapes) const override {
    require_shape("heights", shapes.at(0), {points_.size()});
  }

  [[nodiscard]] nb::object points() const {
    std::vector<double> values;
    for (const Point p : points_) values.insert(values.end(), {p.x, p.y});
    return to_numpy(std::move(values), {points_.size(), 2});
  }

 private:
  std::vector<Point> points_;
};

}  // namespace

void bind_caustic(nb::module_& module) {
  nb::class_<ArrayCaustic, Layer>(module, "Caustic")
      .def(nb::init<const std::string&, const Given&, const std::string&>())
      .def("points", &ArrayCaustic::points);
}

}  // namespace bumpfit::python
