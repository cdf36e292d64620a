#include "core/io/raster/number_array.hpp"

#include <fmt/ranges.h>

#include <cfloat>

#include "core/base/groups.hpp"
#include "core/base/transfer.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

std::vector<std::size_t> squeezed(std::vector<std::size_t> shape) {
  if (shape.size() > 2) std::erase(shape, 1);
  return shape;
}

Raster raster_of(NumberArray array, const std::filesystem::path& name) {
  const std::vector<std::size_t> shape = squeezed(array.shape);
  if (shape.size() != 2) {
    throw InputError(name, fmt::format("has the shape \"{}\"; a height map has rows and columns",
                                       fmt::join(array.shape, ", ")));
  }
  check_raster_size(shape[1], shape[0], name);
  return {shape[1], shape[0], std::move(array.values),
          array.type.kind == 'f' && array.type.size == 4};
}

Pixels pixels_of(const NumberArray& array, const std::filesystem::path& name) {
  constexpr std::size_t kMostChannels = 4;
  const std::vector<std::size_t> shape = squeezed(array.shape);
  if (shape.size() != 2 && (shape.size() != 3 || shape[2] == 0 || shape[2] > kMostChannels)) {
    throw InputError(name, fmt::format("has the shape \"{}\"; a picture has rows, columns and at "
                                       "most 4 channels, in that order",
                                       fmt::join(array.shape, ", ")));
  }
  check_raster_size(shape[1], shape[0], name);
  Pixels pixels{shape[1], shape[0], shape.size() == 3 ? shape[2] : 1, 1, {}};
  pixels.encoding = Encoding::kLinear;
  if (array.type.kind == 'u' && array.type.size <= 2) {
    pixels.brightest = array.type.size == 1 ? UINT8_MAX : UINT16_MAX;
    pixels.samples = converted<std::uint16_t>(array.values);
  } else {
    pixels.floats = mapped(array.values, [](double value) {
      return std::abs(value) <= FLT_MAX ? static_cast<float>(value) : NAN;
    });
  }
  return pixels;
}

}  // namespace bumpfit
