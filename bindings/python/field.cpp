// bumpfit._core.Field: an ArrayLayer on any arrays that speak DLPack.
#include <fmt/ranges.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "bindings/cpp/names.hpp"
#include "bindings/python/module.hpp"
#include "core/io/config/read_config.hpp"
#include "core/setup/profile.hpp"

namespace bumpfit::python {
namespace {

/// Nothing is asked of these, because nanobind would copy an array that does not fit.
using AnyArray = nb::ndarray<nb::ro>;
using Four = std::array<AnyArray, 4>;
using Origin = std::array<double, 2>;
using Shape = std::vector<std::size_t>;

constexpr std::array<const char*, 4> kArguments = {"centers", "amplitudes", "radii", "angles"};

[[noreturn]] void refuse(const char* name, const std::string& problem) {
  throw std::invalid_argument(fmt::format("{}: {}", name, problem));
}

Shape shape_of(const AnyArray& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

/// Writes a shape as Python does.
std::string text_of(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

void require_shape(const char* name, const Shape& shape, const Shape& wanted) {
  if (shape != wanted)
    refuse(name,
           fmt::format("must have the shape {}, but has {}", text_of(wanted), text_of(shape)));
}

class ArrayField {
 public:
  ArrayField(const Doubles& points, double precision, const std::string& keys,
             const std::optional<nb::callable>& function, const std::string& device)
      : device_(device_named(device)), count_(points.size() / 2) {
    Spec spec = parse_config(Document({{"field", nlohmann::json::parse(keys)}}, "Field"));
    if (function) {
      spec.field.profile.function = [&](const std::vector<double>& rhos) {
        const auto values = nb::cast<Doubles>((*function)(to_numpy(rhos, {rhos.size()})));
        return std::vector(values.data(), values.data() + values.size());
      };
    }
    FieldShape shape = make_shape(spec.field, spec.name, notes_);
    if (shape.has_conics())
      refuse("profile", "a Field's bumps have no conic; use spherical_cap, or optimize()");
    is_cap_ = shape.profile == kProfileId<SphericalCap>;
    const nb::gil_scoped_release unlocked;
    std::vector<Point> places(count_);
    for (std::size_t i = 0; i < count_; ++i)
      places[i] = {points.data()[2 * i], points.data()[2 * i + 1]};
    layer_ = platform_of(device_).make_array_layer(ArrayModel(places, std::move(shape), precision));
  }

  [[nodiscard]] std::vector<std::string> warnings() const { return notes_.warnings; }

  /// A compiler knows the shapes before it has any values.
  void check_shapes(const std::array<Shape, 4>& shapes) const {
    const Shape& centers = shapes[0];
    if (centers.size() != 2 || centers[1] != 2 || centers[0] > kMostBumps)
      refuse("centers", fmt::format("must have the shape (K, 2), with K at most {}, but has {}",
                                    kMostBumps, text_of(centers)));
    for (std::size_t k = 1; k < shapes.size(); ++k) {
      const Shape& shape = shapes[k];
      const bool may_be_pairs = k == 2;
      const bool has_pairs = may_be_pairs && shape.size() == 2 && shape[1] == 2;
      if (!shape.empty() &&
          ((shape.size() > 1 && !has_pairs) || (shape[0] != centers[0] && shape[0] != 1))) {
        refuse(
            kArguments[k],
            fmt::format("must be a scalar or have the shape ({},){}, like the centers, but has {}",
                        centers[0], may_be_pairs ? fmt::format(" or ({}, 2)", centers[0]) : "",
                        text_of(shape)));
      }
      if (has_pairs && is_cap_) refuse("radii", "a spherical cap is round; give it one radius");
    }
  }

  void heights(const Four& bumps, const AnyArray& out, StreamHandle stream, Origin origin) {
    const BumpArrays arrays = inputs(bumps, origin);
    const Matrix heights = output("out", out, {count_});
    locked([&] { layer_->forward(arrays, heights, stream); });
  }

  void pull_back(const AnyArray& height_gradient, const Four& bumps, const Four& out,
                 StreamHandle stream, Origin origin) {
    const BumpArrays arrays = inputs(bumps, origin);
    require_shape("height_gradient", shape_of(height_gradient), {count_});
    const Matrix by_height = input("height_gradient", height_gradient);
    const auto like = [&](std::size_t k) { return output("out", out[k], shape_of(bumps[k])); };
    const BumpArrays gradient{like(0), like(1), like(2), like(3)};
    locked([&] { layer_->pull_back(arrays, by_height, gradient, stream); });
  }

 private:
  /// The GIL goes first, or a thread that waits for the field would stall all others.
  template <class Work>
  void locked(const Work& work) {
    const nb::gil_scoped_release unlocked;
    const std::scoped_lock lock(mutex_);
    work();
  }

  [[nodiscard]] Matrix input(const char* name, const AnyArray& array) const {
    const bool is_double = array.dtype() == nb::dtype<double>();
    if (!is_double && array.dtype() != nb::dtype<float>())
      refuse(name, "must hold float32 or float64");
    const bool is_on_gpu = array.device_type() == nb::device::cuda::value ||
                           array.device_type() == nb::device::cuda_managed::value;
    if (is_on_gpu && device_ != Device::kCuda)
      refuse(name, R"(is on a GPU, but the field is not; make the field with device="cuda")");
    if (is_on_gpu && array.device_id() != 0)
      refuse(name, "is not on the first GPU, where the field is; choose with CUDA_VISIBLE_DEVICES");
    if (!is_on_gpu && array.device_type() != nb::device::cpu::value &&
        array.device_type() != nb::device::cuda_host::value)
      refuse(name, "is on a device that is neither the CPU nor an NVIDIA GPU");
    // NOLINTNEXTLINE(*-const-cast): only outputs are written
    Matrix matrix{const_cast<void*>(array.data()), 1, 1, 1, 0, is_double, is_on_gpu};
    if (array.ndim() > 0) {
      matrix.rows = array.shape(0);
      matrix.row_stride = array.stride(0);
    }
    if (array.ndim() > 1) {
      matrix.columns = array.shape(1);
      matrix.column_stride = array.stride(1);
    }
    return matrix;
  }

  [[nodiscard]] BumpArrays inputs(const Four& bumps, Origin origin) const {
    check_shapes({shape_of(bumps[0]), shape_of(bumps[1]), shape_of(bumps[2]), shape_of(bumps[3])});
    const auto at = [&](std::size_t k) { return input(kArguments[k], bumps[k]); };
    return {at(0), at(1), at(2), at(3), {origin[0], origin[1]}};
  }

  [[nodiscard]] Matrix output(const char* name, const AnyArray& array, const Shape& shape) const {
    require_shape(name, shape_of(array), shape);
    const Matrix matrix = input(name, array);
    const bool has_gaps =
        (matrix.rows > 1 && std::cmp_not_equal(matrix.row_stride, matrix.columns)) ||
        (matrix.rows > 0 && matrix.columns > 1 && matrix.column_stride != 1);
    if (matrix.is_double || has_gaps) refuse(name, "must hold float32, and be contiguous");
    return matrix;
  }

  Device device_;
  std::size_t count_;
  bool is_cap_ = false;
  Notes notes_;
  std::unique_ptr<ArrayLayer> layer_;
  std::mutex mutex_;
};

}  // namespace

void bind_field(nb::module_& module) {
  nb::class_<ArrayField>(module, "Field")
      .def(nb::init<const Doubles&, double, const std::string&, const std::optional<nb::callable>&,
                    const std::string&>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_ro("warnings", &ArrayField::warnings)
      .def("check_shapes", &ArrayField::check_shapes)
      .def("heights", &ArrayField::heights, nb::arg().noconvert(), nb::arg().noconvert(),
           nb::arg().none(), nb::arg("origin") = Origin{})
      .def("pull_back", &ArrayField::pull_back, nb::arg().noconvert(), nb::arg().noconvert(),
           nb::arg().noconvert(), nb::arg().none(), nb::arg("origin") = Origin{});
}

}  // namespace bumpfit::python
