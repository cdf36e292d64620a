#include "core/losses/placed_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/keys.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/placement.hpp"
#include "core/losses/transparency.hpp"

namespace bumpfit {
namespace {

/// A mask of any size lies over the whole picture, so it must have the picture's shape.
std::vector<double> weights_of_pixels(const Raster& mask, const Raster& picture,
                                      const LossContext& context) {
  // Either shape may have been rounded to whole pixels.
  const auto misfit = static_cast<double>(mask.columns * picture.rows) -
                      static_cast<double>(mask.rows * picture.columns);
  if (std::abs(misfit) > static_cast<double>(std::max(mask.columns, mask.rows) +
                                             std::max(picture.columns, picture.rows))) {
    throw InputError(
        context.entry().mask.name,
        fmt::format(
            "its {} x {} pixels do not have the picture's shape; make it as large as the picture",
            mask.columns, mask.rows));
  }
  std::vector<double> weights = resampled(mask, picture.columns, picture.rows).values;
  if (sum_of_products(weights, picture.values) == 0)
    throw InputError(context.entry().mask.name,
                     "hides all of the picture's light; white counts, and black does not");
  return weights;
}

}  // namespace

void ignore_key(Keys& keys, std::vector<PictureTag>& ignored) {
  constexpr as::Form<std::vector<PictureTag>> kTags = {
      [](const Node& node, std::vector<PictureTag>& tags) {
        for (const Node& item : node.items()) tags.push_back(item.choice(kPictureTagNames));
      },
      [] { return as::list(as::Choice(kPictureTagNames).schema()); },
      [](const std::vector<PictureTag>& tags) {
        return Json(mapped(tags, [](PictureTag tag) { return name_in(kPictureTagNames, tag); }));
      }};
  keys("ignore", ignored, kTags, "What the file states about its picture, and is not to count.",
       written_if(!ignored.empty()));
}

void PictureSettings::declare_picture(Keys& keys, LossSpec& entry, const char* unless) {
  constexpr long long kMostPictureSide = 4096;
  auto& [resolution, invert, encoding, alpha, ignored, size, center] = picture;
  // A field with detail shows a pixel for each of its cells, unless the entry says otherwise.
  const auto field = keys.is_reading() ? keys.node().root().find("field") : std::nullopt;
  if (const auto detail = field ? field->find("detail") : std::nullopt) {
    const Point cells = detail->required("cells", "512").positive_pair();
    resolution = std::max<std::size_t>(
        resolution, std::min(std::llround(std::max(cells.x, cells.y)), kMostPictureSide));
  }
  keys.file("target", entry.target.name, "A picture.", required("\"picture.png\"", unless));
  keys.file("mask", entry.mask.name, "A weight for each pixel.");
  keys("resolution", resolution, as::Whole{2, kMostPictureSide},
       "Pixels on the picture's longer side.");
  keys("invert", invert, as::kBoolean, "Flips the stored values.");
  keys("encoding", encoding, as::Choice(kEncodingNames),
       "How the stored values stand for light. By default as the file's profile or gamma says, "
       "else sRGB for whole numbers and linear for floats.");
  keys("alpha", alpha, as::Choice(kAlphaNames),
       "The ground behind what is transparent, or shapes to make all that is opaque shine. By "
       "default black, unless shapes would vanish on it.");
  ignore_key(keys, ignored);
  keys("size", size, as::kPositive, "The picture's width.");
  keys("center", center, as::kPoint, "The picture's middle, in the plane.");
}

void PictureSettings::complete(const Input& target, Notes& notes) {
  const auto* pixels = std::get_if<Pixels>(&target.data);
  if (picture.alpha || pixels == nullptr) return;
  const std::optional<Alpha> found = alpha_for(*pixels, picture.invert);
  if (!found) {
    throw InputError(
        target.name,
        R"(has both dark and light shapes on a transparent ground, and some would vanish on black; set "alpha" to "shapes" to make them all shine, or to "on_white" or "on_black")");
  }
  if (found == Alpha::kOnBlack) return;
  picture.alpha = found;
  notes.remarks.push_back(
      fmt::format(R"({}: its shapes would vanish on black, so it is read with "alpha": "{}")",
                  target.name, name_in(kAlphaNames, *found)));
}

double PictureSettings::picture_bytes(const Input& target) const {
  const auto* pixels = std::get_if<Pixels>(&target.data);
  const double square = kBytesPerPicturePixel * std::pow(picture.resolution, 2);
  if (pixels == nullptr) return square;
  const auto [shorter, longer] = std::minmax(pixels->columns, pixels->rows);
  return square * static_cast<double>(shorter) / static_cast<double>(longer);
}

Raster PlacedPicture::weight_picture() const {
  return {picture.columns, picture.rows,
          weights.empty() ? std::vector(picture.values.size(), 1.0) : weights};
}

Point PlacedPicture::center_of(std::size_t i) const {
  const std::size_t row = i / picture.columns;
  return {(static_cast<double>(i % picture.columns) + 0.5) * pixel - size().x / 2,
          size().y / 2 - (static_cast<double>(row) + 0.5) * pixel};
}

Raster PlacedPicture::residual(const Raster& wanted, const Raster& shown) const {
  Raster result = wanted;
  for (std::size_t i = 0; i < result.values.size(); ++i)
    result.values[i] -= weight(i) > 0 ? shown.values[i] : NAN;
  result.placement = {middle - 0.5 * (size() - Point{pixel, pixel}), {pixel, pixel}};
  return result;
}

PlacedPicture sized(const LossContext& context, Raster picture, const PictureKeys& keys) {
  PlacedPicture placed{std::move(picture), {}};
  const Point fit = context.domain.box.size();
  const Point pixels = placed.size();
  placed.pixel = keys.size ? *keys.size / pixels.x : std::min(fit.x / pixels.x, fit.y / pixels.y);
  return placed;
}

const Pixels& target_pixels(const LossContext& context) {
  const auto* pixels = std::get_if<Pixels>(&context.entry().target.data);
  if (pixels == nullptr) context.fail(".target", "holds no picture");
  return *pixels;
}

PlacedPicture target_picture(const LossContext& context, const PictureKeys& keys) {
  const Input& input = context.entry().target;
  const Pixels& pixels = target_pixels(context);
  if (!std::ranges::all_of(pixels.floats, is_finite))
    throw InputError(input.name, "holds a value that is not finite; replace it, for instance by 0");
  Raster picture = light_of(pixels, keys.resolution, keys.invert, keys.encoding,
                            keys.alpha.value_or(Alpha::kOnBlack));
  if (std::ranges::max(picture.values) == 0) {
    throw InputError(
        input.name,
        fmt::format("is all black{}, so there is nothing to show; {}",
                    keys.invert ? " once inverted" : "",
                    pixels.channels % 2 == 0
                        ? R"(what is transparent counts as black, so change "alpha" or "invert")"
                        : "use a picture with some light, or change \"invert\""));
  }
  PlacedPicture placed = sized(context, std::move(picture), keys);
  if (const std::optional<Raster> mask = mask_of(context))
    placed.weights = weights_of_pixels(*mask, placed.picture, context);
  return placed;
}

void check_fineness(const LossContext& context, double needed) {
  // A spacing that was rounded to a few digits still passes.
  constexpr double kSlack = 1.01;
  // The longest edge of a grid's triangle is its diagonal.
  constexpr double kEdgePerSpacing = 1.4;
  if (context.domain.spacing <= kSlack * needed) return;
  const Point size = context.domain.box.size();
  const std::string cure =
      context.is_grid
          ? fmt::format(R"("vertices": [{:.0f}, {:.0f}])", std::ceil(size.x / needed - 1e-6) + 1,
                        std::ceil(size.y / needed - 1e-6) + 1)
          : fmt::format(R"("refine": {{"edge": {:.3g}}})", kEdgePerSpacing * needed);
  context.notes.warnings.push_back(
      fmt::format("{}: the mesh is too coarse for the picture: its vertices lie {:.3g} "
                  "apart, and should lie {:.3g} or less; use {}, or a lower \"resolution\"",
                  context.key(), context.domain.spacing, needed, cure));
}

std::vector<Panel> picture_panels(const Raster& target, const Raster& light, double white,
                                  std::span<const double> weights) {
  // An error of this share of white is plain to see in the picture itself.
  constexpr double kWorstError = 0.25;
  Raster error = light;
  for (std::size_t i = 0; i < error.values.size(); ++i) {
    const bool counts = weights.empty() || weights[i] != 0;
    error.values[i] = counts ? (light.values[i] - target.values[i]) / white : NAN;
  }
  const std::string size = fmt::format("{} × {} pixels", target.columns, target.rows);
  return {{Panel::Kind::kLight, "Target", size, target, {0, white}},
          {Panel::Kind::kLight, "Traced from the export", "", light, {0, white}},
          {Panel::Kind::kError, "Error", "", error, {-kWorstError, kWorstError}, "of white"}};
}

void add_enlargements(std::vector<Panel>& row) {
  constexpr std::size_t kFactor = 4;
  // The part is chosen among this many places for each of its widths.
  constexpr std::size_t kPlacesPerSide = 4;
  const Raster& picture = row[0].values;
  const std::size_t side = std::max(picture.columns, picture.rows) / kFactor;
  const std::size_t columns = std::min(side, picture.columns);
  const std::size_t rows = std::min(side, picture.rows);
  const auto part_of = [&](const Raster& whole, std::size_t corner) {
    const auto at = [&](Index i) {
      return whole.values[corner + i / columns * whole.columns + i % columns];
    };
    return Raster{columns, rows, by_index(columns * rows, at)};
  };
  std::size_t busiest = 0;
  double most = -1;
  for (std::size_t y = 0; y + rows <= picture.rows; y += side / kPlacesPerSide) {
    for (std::size_t x = 0; x + columns <= picture.columns; x += side / kPlacesPerSide) {
      double edges = 0;
      for (std::size_t line = y; line < y + rows; ++line) {
        const std::span own =
            std::span(picture.values).subspan(line * picture.columns + x, columns);
        edges += std::transform_reduce(own.begin() + 1, own.end(), own.begin(), 0.0, std::plus(),
                                       [](double a, double b) { return (a - b) * (a - b); });
      }
      if (edges > most) busiest = y * picture.columns + x;
      most = std::max(most, edges);
    }
  }
  for (std::size_t k = 0, count = row.size(); k < count; ++k) {
    row.push_back(row[k]);
    row.back().remark = fmt::format("enlarged {} times", kFactor);
    row.back().values = part_of(row[k].values, busiest);
  }
}

}  // namespace bumpfit
