#include "app/measure_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/console.hpp"
#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/raster/gdal_formats.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/losses/caustic/array/foci.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kMeasureTemplate = R"(
  "units": "mm",

  // The plate, with {cells} cells to a pixel. A photograph shows just as much of the screen.
  "mesh": {{"grid": {{"size": [{width:.6g}, {height:.6g}], "vertices": [{columns}, {rows}]}}}},
{lenslets}
  // A photograph has an entry with its distance from the plate's top. Its "view" is "front" if it
  // shows the screen's lit side, and "back" from behind it or from a sensor in its place. With
  // "back", the centers come out as the photograph shows them. A "mask" leaves out what is black in it.
  "losses": [{entries}
  ],

  "export": {{"residual": true}})";

constexpr std::string_view kSeparateTemplate = R"(
  // The lenslets stand apart. If you know them roughly, add "radius", "amplitude" and "bounds".
  "field": {{"profile": "spherical_cap", "fixed": ["tilt"]}},

  // This many bright spots were counted. With a rough list in "bumps", add "relocate": true.
  "grow": {{"count": {}}},
)";

constexpr std::string_view kGaplessTemplate = R"(
  // The lenslets leave no gaps, or only small ones, and meet in creases.
  "field": {{"profile": "spherical_cap", "reduce": "max", "fixed": ["tilt"]}},

  // This many spots were counted. The fit starts from the clearest.
  "grow": {{"count": {}}},
)";

constexpr std::string_view kPhotographTemplate = R"(
    {{"type": "caustic", "measured": true, "target": {target},
     "distance": {distance}, "ior": {ior}, "view": "{view}", "resolution": {resolution}{more}}})";

/// Spots are counted on this many pixels, which part some thousands of them.
constexpr std::size_t kCountingResolution = 1024;
constexpr std::size_t kLeastMeasuringResolution = 192;

struct Shot {
  Pixels pixels;
  bool is_linear;

  Shot(const std::filesystem::path& file, bool is_stated_linear)
      : pixels(read_picture(file, {.uses_profile = !is_stated_linear})),
        is_linear(is_stated_linear || holds_counts(file)) {
    if (!std::ranges::all_of(pixels.floats, is_finite))
      throw InputError(file, "holds a value that is not finite; replace it, for instance by 0");
  }
  [[nodiscard]] std::size_t side() const { return std::max(pixels.columns, pixels.rows); }
  [[nodiscard]] Raster light(std::size_t resolution) const {
    return light_of(pixels, resolution, false, is_linear ? Encoding::kLinear : pixels.encoding);
  }

 private:
  /// A scientific camera writes a grey TIFF of more than 8 bits, with no colour profile.
  [[nodiscard]] bool holds_counts(const std::filesystem::path& file) const {
    const GdalFormat* format = binary_gdal_format(file, first_bytes(file));
    return format == &gdal_format("GTiff") && pixels.channels == 1 && pixels.floats.empty() &&
           pixels.brightest > UINT8_MAX;
  }
};

/// What the spots tell of the part, and how finely it must be measured.
struct Census {
  std::size_t count, resolution;
  bool has_pupil;
};

/// Tells whether the corners are as dark as the darkest rings of separate lenslets.
bool has_dark_corners(const Raster& light) {
  // A corner spans this share of each side.
  constexpr double kCorner = 0.08;
  std::vector<double> corners;
  std::vector<double> middle;
  for (std::size_t i = 0; i < light.values.size(); ++i) {
    const auto inset = [](std::size_t k, std::size_t count) {
      return static_cast<double>(std::min(k, count - 1 - k)) / static_cast<double>(count);
    };
    const double x = inset(i % light.columns, light.columns);
    const double y = inset(i / light.columns, light.rows);
    if (std::max(x, y) < kCorner) corners.push_back(light.values[i]);
    if (std::min(x, y) >= 0.25) middle.push_back(light.values[i]);
  }
  return !middle.empty() && quantile(corners, 0.9) < quantile(middle, 0.05);
}

Census census_of_separate(const Shot& shot) {
  // A lenslet needs about this many pixels across its share of the plate. More only cost time.
  constexpr double kPixelsPerLenslet = 25;
  const std::size_t finest = std::min(shot.side(), kCountingResolution);
  const auto resolution_for = [&](std::size_t count) {
    return std::min(std::max(static_cast<std::size_t>(kPixelsPerLenslet * std::sqrt(count)),
                             kLeastMeasuringResolution),
                    finest);
  };
  const bool has_pupil = has_dark_corners(shot.light(resolution_for(0)));
  const auto count_on = [&](std::size_t side) {
    Raster light = shot.light(side);
    // The dark around a pupil would take the median, and the lit plate would pass for a spot.
    const double mean = mean_of(light.values);
    const double lit =
        quantile(kept_where(light.values, [&](Index i) { return light.values[i] >= mean; }), 0.5);
    for (double& value : light.values) value = has_pupil ? std::max(value, lit) : value;
    return count_blobs(light);
  };
  // Noise breaks up spots that span many pixels, so they are counted again on fewer.
  std::size_t count = count_on(finest);
  for (std::size_t side = finest; resolution_for(count) < side;)
    count = count_on(side = resolution_for(count));
  return {count, resolution_for(count), has_pupil};
}

void check_measure_options(const InitOptions& init) {
  if (init.ior && !(*init.ior > 1 && *init.ior <= 10))
    throw InputError("--ior must be above 1 and at most 10; acrylic has 1.49");
  if (init.targets.empty() && init.distances.size() <= 1) return;
  if (!init.targets.empty() && !(init.size && init.distance)) {
    throw InputError(init.targets[0],
                     "a photograph does not tell its lengths; give its width in mm with --size, "
                     "and the way from the part to the screen with --distance");
  }
  if (init.distances.size() != init.targets.size()) {
    throw InputError(fmt::format(
        "--distance needs one number for each photograph, but has {} for {}; write them as in "
        "7,12, and decimals with a point",
        init.distances.size(), init.targets.size()));
  }
}

}  // namespace

std::string measure_config(const InitOptions& init, const std::vector<std::string>& files,
                           const std::vector<std::string>& quoted) {
  // The example's plate and screen have these lengths.
  constexpr double kExampleSize = 48;
  constexpr double kExampleDistance = 40;
  // A gapless array needs this many pixels from one spot to the next, to show the spots' outlines.
  constexpr double kPixelsPerPitch = 36;
  check_measure_options(init);
  const auto shots =
      mapped(files, [&](const std::string& file) { return Shot(file, init.is_linear); });
  const std::size_t side = std::ranges::min(mapped(shots, &Shot::side));
  const std::size_t counting = std::min(side, kCountingResolution);
  std::vector<Raster> lights =
      mapped(shots, [&](const Shot& shot) { return shot.light(counting); });
  for (std::size_t k = 0; k < lights.size(); ++k) {
    if (lights[k].columns == lights[0].columns && lights[k].rows == lights[0].rows) continue;
    throw InputError(
        files[k],
        fmt::format("has another shape than {}; crop all the photographs alike", files[0]));
  }

  const Foci foci = find_foci(lights);
  const auto wanted =
      static_cast<std::size_t>(kPixelsPerPitch / foci.pitch * static_cast<double>(counting));
  const Census census =
      foci.is_gapless ? Census{foci.places.size(),
                               std::min(std::max(wanted, kLeastMeasuringResolution), side), true}
                      : census_of_separate(shots[0]);
  if (census.count == 0) throw InputError(files[0], "shows no bright spots to measure");
  // Lenslets that fill a plate are mostly too small for a screen.
  const char* view = foci.is_gapless ? "back" : "front";
  Console console(false);
  console.say(fmt::format(R"(found {} {} lenslets, and took the "view" as "{}")", census.count,
                          foci.is_gapless ? "gapless or nearly gapless" : "separate", view));
  for (std::size_t k = 0; k < files.size() && files.size() > 1; ++k)
    console.say(fmt::format("{}: at {} mm", files[k], init.distances[k]));

  std::string entries;
  for (std::size_t k = 0; k < files.size(); ++k) {
    entries +=
        (k > 0 ? "," : "") +
        fmt::format(
            kPhotographTemplate, fmt::arg("target", quoted[k]),
            fmt::arg("distance", init.distance ? init.distances[k] : kExampleDistance),
            fmt::arg("ior", init.ior.value_or(kAcrylicIor)), fmt::arg("view", view),
            fmt::arg("resolution", census.resolution),
            fmt::arg("more",
                     fmt::format("{}{}", shots[k].is_linear ? R"(, "encoding": "linear")" : "",
                                 census.has_pupil ? R"(, "aperture": "fit")" : "")));
  }
  const Raster picture = shots[0].light(census.resolution);
  const double width = init.size.value_or(kExampleSize);
  // The rims of separate lenslets are fitted on the mesh, and need a finer one.
  const std::size_t cells = foci.is_gapless ? 2 : 3;
  return fmt::format(
      kMeasureTemplate, fmt::arg("cells", cells), fmt::arg("width", width),
      fmt::arg("height",
               width * static_cast<double>(picture.rows) / static_cast<double>(picture.columns)),
      fmt::arg("columns", cells * picture.columns + 1), fmt::arg("rows", cells * picture.rows + 1),
      fmt::arg("lenslets", foci.is_gapless ? fmt::format(kGaplessTemplate, census.count)
                                           : fmt::format(kSeparateTemplate, census.count)),
      fmt::arg("entries", entries));
}

}  // namespace bumpfit
