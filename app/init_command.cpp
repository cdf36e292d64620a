#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "app/beam_config.hpp"
#include "app/console.hpp"
#include "app/height_config.hpp"
#include "app/lens_config.hpp"
#include "app/measure_config.hpp"
#include "app/options.hpp"
#include "app/scan_config.hpp"
#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/picture.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/photometry/photometry_file.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/losses/transparency.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kReliefTemplate = R"(
  "units": "mm",

  // Two facets to a cell of the detail.
  // For a plate of your own: {{"file": "plate.obj", "refine": {{"edge": {edge:.2g}}}}}
  "mesh": {{"grid": {{"size": [{width}, {height}], "vertices": [{columns}, {rows}]}}}},

  // The surface is a lattice of small bumps. With --draft, all is half as fine and much quicker.
  "field": {{"detail": {{"cells": {resolution}}}}},

  "losses": [{{
    "type": "relief",
    "target": {target},
    "resolution": {resolution},
    "invert": false,
    // The light, clockwise from +y and above the plate. Further entries add pictures for other lights.
    "azimuth": 315,
    "elevation": {elevation:.0f},
    // The brightness of black and of white. A wider range needs a steeper plate.
    "range": [{black}, {white}]
  }}],

  // Add "heightmap": {{"format": "png"}} for a cutter that takes one.
  "export": {{"solid": {{"thickness": 5}}}})";

constexpr std::string_view kLensletTemplate = R"(
  "units": "mm",
  "mesh": {{"grid": {{"size": [100, 100], "vertices": [256, 256]}}}},

  // For dimples in a mirror, use "reduce": "min" here, and in the loss "surface": "mirror" with
  // a "light" at an angle.
  // With "fixed": ["amplitude", "radius"] the lenslets stay alike, and only their centers move.
  "field": {{"profile": "spherical_cap", "reduce": "max", "focal_length": 300}},

  // or "poisson"
  "grow": {{"count": {count}, "layout": "hex"}},

  "losses": [
    {{"type": "caustic", "distance": 300, "ior": 1.49,
{target}
    }},
    {{"type": "spacing", "min": 2}}
  ],

  "export": {{"solid": {{"thickness": 5}}}})";

/// The build puts this where an installation would, beside the program's folder.
fs::path data_folder() {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / "share/bumpfit";
}

fs::path example_target(const std::string& kind) {
  return data_folder() / "assets" /
         (kind == "height"    ? "island.png"
          : kind == "measure" ? "plate-photo.png"
                              : "lighthouse.png");
}

/// `keys` starts with a line end.
ExitStatus print_config(std::string_view title, const std::string& keys) {
  std::string address;
  for (const unsigned char c : (data_folder() / "config.schema.json").string()) {
    const bool is_plain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
    address += is_plain ? fmt::format("{:c}", static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  print_result(
      fmt::format("// {}. Run it with: bumpfit optimize THIS_FILE\n"
                  "{{\n  \"$schema\": \"file://{}\",\n  \"version\": {},{}\n}}\n",
                  title, address, kFormatVersion, keys));
  return kDone;
}

/// The path is absolute, because nothing says where the config will be saved.
std::string quoted_path(const fs::path& file) {
  require_utf8(fs::absolute(file));
  return nlohmann::json(fs::absolute(file).string()).dump();
}

std::string relief_config(const fs::path& target) {
  // Shading has no use for more details than these.
  const std::size_t resolution = 256;
  // This is a contrast of over 4 to 1 that needs no facet to face the light squarely, or away from
  // it.
  constexpr Range kBrightness{0.2, 0.85};
  const double pixel = 100.0 / static_cast<double>(resolution);
  const Pixels pixels = read_picture(target);
  const Raster picture =
      light_of(pixels, resolution, false, {}, alpha_for(pixels, false).value_or(Alpha::kOnBlack));
  // The light stands so that a level plate has the picture's mean brightness.
  const double mean = mean_of(picture.values);
  const double elevation =
      std::asin(kBrightness.low + mean * kBrightness.size()) / kRadiansPerDegree;
  return fmt::format(
      kReliefTemplate, fmt::arg("width", pixel * static_cast<double>(picture.columns)),
      fmt::arg("height", pixel * static_cast<double>(picture.rows)),
      fmt::arg("columns", 2 * picture.columns + 1), fmt::arg("rows", 2 * picture.rows + 1),
      fmt::arg("edge", 0.7 * pixel), fmt::arg("target", quoted_path(target)),
      fmt::arg("resolution", resolution), fmt::arg("elevation", elevation),
      fmt::arg("black", kBrightness.low), fmt::arg("white", kBrightness.high));
}

/// Without a picture, the spots lie like the seeds of a sunflower.
std::string lenslet_config(const std::optional<std::string>& picture) {
  constexpr int kSpots = 64;
  constexpr int kForAPicture = 300;
  std::string target =
      "      // Right and up from the middle, as viewed; a third number is a weight.\n      "
      "\"spots\": [";
  for (int k = 0; k < kSpots; ++k) {
    const double out = 42 * std::sqrt((k + 0.5) / kSpots);
    const double turn = 2 * kPi * std::numbers::phi * k;
    target += fmt::format("{}[{:.1f}, {:.1f}]{}", k % 6 == 0 ? "\n        " : " ",
                          out * std::cos(turn), out * std::sin(turn), k + 1 < kSpots ? "," : "]");
  }
  if (picture) {
    read_picture(*picture);  // A bad picture fails now, and not in the run.
    target = fmt::format(R"(      "target": {}, "resolution": 32, "invert": false)",
                         quoted_path(*picture));
  }
  return fmt::format(kLensletTemplate, fmt::arg("count", picture ? kForAPicture : kSpots),
                     fmt::arg("target", target));
}

/// Returns the keys of a lamp that follow its place and its size.
std::string lamp_keys(const InitOptions& init) {
  // A bad table fails now, and not in the run.
  if (init.emission) read_photometry(*init.emission);
  return fmt::format(R"(, "emission": {}{})",
                     init.emission ? fmt::format(R"({{"file": {}}})", quoted_path(*init.emission))
                                   : R"("lambertian")",
                     init.lumens ? fmt::format(R"(, "lumens": {})", *init.lumens) : "");
}

void check_init_options(const Options& options) {
  const InitOptions& init = options.init;
  const bool is_beam = init.kind == "beam";
  const bool is_lens = is_beam || init.kind == "caustic";
  const bool is_optic = is_lens || init.kind == "mirror";
  const auto allow = [&](bool is_given, bool is_taken, const char* option) {
    if (!is_given || is_taken) return;
    throw InputError(fmt::format(
        "init {} takes no such option as {}; see bumpfit init --help, or edit the config",
        init.kind, option));
  };
  allow(init.size.has_value(), is_optic || init.kind == "measure" || init.kind == "height",
        "--size");
  allow(init.distance.has_value(), is_optic || init.kind == "measure", "--distance");
  allow(init.ior.has_value(), init.kind == "measure", "--ior");
  allow(init.is_linear, init.kind == "measure", "--linear");
  if (init.kind != "measure" && init.targets.size() > 1)
    throw InputError(
        fmt::format("init {} takes one file, but got {}; put a name with spaces in quotes",
                    init.kind, init.targets.size()));
  if (init.kind != "measure" && init.distances.size() > 1)
    throw InputError(
        fmt::format("init {} takes one --distance; write decimals with a point", init.kind));
  allow(init.picture_width.has_value(), is_optic, "--picture-width");
  allow(init.picture_height.has_value(), is_beam, "--picture-height");
  allow(init.is_disc, is_optic, "--shape");
  allow(init.material.has_value(), is_lens, "--material");
  allow(init.stock.has_value(), is_optic, "--stock");
  allow(init.cutter.has_value(), is_optic && !is_beam, "--cutter");
  allow(init.is_sunlit, is_optic && !is_beam, "--light sun");
  allow(init.lamp_distance.has_value(), is_optic, "--light");
  allow(options.overrides.target.has_value(), !is_beam, "a picture");
  for (const auto& [is_given, option] : {std::pair{init.exaggerate.has_value(), "--exaggerate"},
                                         {init.base.has_value(), "--base"}}) {
    allow(is_given, init.kind == "height", option);
    if (is_given && !init.size)
      throw InputError(fmt::format("{} needs the model's width in mm, as in --size 200", option));
  }
  for (const auto& [is_given, option] : {std::pair{init.lamp_width.has_value(), "--light-width"},
                                         {init.lumens.has_value(), "--lumens"},
                                         {init.emission.has_value(), "--emission"}}) {
    allow(is_given, is_optic, option);
    if (is_given && !is_beam && !init.lamp_distance)
      throw InputError(
          fmt::format("{} needs a lamp; give its distance, as in --light 800", option));
  }
}

}  // namespace

ExitStatus run_init(const Options& options) {
  const InitOptions& init = options.init;
  check_init_options(options);
  if (init.kind == "beam")
    return print_config("A lens over an LED that lights an even patch",
                        beam_config(init, lamp_keys(init)));
  const fs::path target = options.overrides.target.value_or(example_target(init.kind));
  if (init.kind == "height" && init.size)
    return print_config("A model to print or carve",
                        model_config(init, target, quoted_path(target)));
  if (init.kind == "height")
    return print_config("Fits bumps to a height map", height_config(target, quoted_path(target)));
  if (init.kind == "relief")
    return print_config("A matte plate whose shading shows a picture", relief_config(target));
  if (init.kind == "lenslets")
    return print_config("An array of lenslets whose foci draw a pattern",
                        lenslet_config(options.overrides.target));
  if (init.kind == "measure" && names_scan(init))
    return print_config("Measures the lenslets in a scan",
                        scan_config(init, target, quoted_path(target)));
  if (init.kind == "measure") {
    const auto files = init.targets.empty() ? std::vector{target.string()} : init.targets;
    return print_config("Measures lenslets from photographs of their light",
                        measure_config(init, files, mapped(files, quoted_path)));
  }
  if (init.kind == "mirror")
    return print_config(
        "A mirror that throws a picture on a screen",
        mirror_config(init, read_picture(target), quoted_path(target), lamp_keys(init)));
  return print_config(
      "A lens that throws a picture on a screen",
      lens_config(init, read_picture(target), quoted_path(target), lamp_keys(init)));
}

}  // namespace bumpfit
