#include "core/io/export/mitsuba_scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/io/raster/formats.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

constexpr int kSourceSamples = 32;
constexpr double kMaskSpan = 3;  // of the part's longer side
constexpr const char* kStopFile = "-stop.png";
constexpr const char* kLampFile = "-lamp.png";

class SceneWriter {
 public:
  SceneWriter(const OpticalBench& bench, const Surface& surface, double underside, Axis up)
      : bench_(bench),
        surface_(surface),
        underside_(underside),
        up_(up),
        box_(bounding_box(surface.points)) {
    for (int k = 0; k < 8; ++k) {
      corners_.push_back({k % 2 == 0 ? box_.low.x : box_.high.x,
                          k % 4 < 2 ? box_.low.y : box_.high.y,
                          k < 4 ? underside : std::ranges::max(surface.heights)});
    }
    if (bench.light.position) cone_ = cone_over_part();
    if (bench.light.emission) emission_ = emission_in_cone();
  }

  /// The names of the scene's pictures start with `stem`.
  [[nodiscard]] std::string xml(const std::string& stem) const {
    std::string text = fmt::format(
        R"(<scene version="3.0.0">
  <default name="spp" value="1024"/>
  <integrator type="ptracer">
    <integer name="max_depth" value="{}"/>
    <boolean name="hide_emitters" value="true"/>
  </integrator>
  <shape type="obj" id="part">
    <string name="filename" value="{}"/>
    <boolean name="face_normals" value="true"/>
    {}
  </shape>
)",
        bench_.is_mirror ? 4 : 5, kSolidObj,
        bench_.is_mirror
            ? R"(<bsdf type="conductor"/>)"
            : fmt::format(
                  R"(<bsdf type="dielectric"><float name="int_ior" value="{}"/><float name="ext_ior" value="1"/></bsdf>)",
                  bench_.ior));
    text += screen_and_camera();
    if (!bench_.is_mirror) text += stop(stem + kStopFile);
    if (bench_.light.emission) {
      text += fmt::format(R"(  <texture type="bitmap" id="emission">
    <string name="filename" value="{}"/>
    <string name="wrap_mode" value="clamp"/>
    <boolean name="raw" value="true"/>
  </texture>
)",
                          stem + kLampFile);
    }
    const std::vector<Emitter> lights = bench_.light.emitters(kSourceSamples);
    const double power = exposure() / static_cast<double>(lights.size());
    for (const Emitter& light : lights)
      text += light.position ? lamp(light, power) : beam(light, power);
    return text + "</scene>\n";
  }

  [[nodiscard]] std::string mask_png() const {
    constexpr std::size_t kSide = 1536;
    const std::vector<Point> entries = by_index(surface_.points.size(), [&](Index i) {
      return entry_point(bench_, {surface_.points[i].x, surface_.points[i].y, surface_.heights[i]});
    });
    Footprint part(surface_.points, surface_.triangles);
    if (bench_.aperture) part.crop(*bench_.aperture);
    const Footprint useful(entries, surface_.triangles);
    const auto along = [&](std::size_t k) {
      return kMaskSpan * box_.longer_side() * ((static_cast<double>(k) + 0.5) / kSide - 0.5);
    };
    std::vector<std::uint8_t> opacity;
    for (std::size_t i = 0; i < kSide * kSide; ++i) {
      const Point p = box_.middle() + Point{along(i % kSide), along(i / kSide)};
      opacity.insert(opacity.end(), 3, part.covers(p) && useful.covers(p) ? 0 : UINT8_MAX);
    }
    return encode_rgb_png(kSide, kSide, opacity.data());
  }

  [[nodiscard]] std::string lamp_png() const {
    const double peak = brightest();
    const auto samples = mapped(emission_, [&](double intensity) {
      return static_cast<std::uint16_t>(std::lround(UINT16_MAX * intensity / peak));
    });
    return encode_grey_png(kLampSide, kLampSide, false, samples.data());
  }

 private:
  /// Even the widest cone's picture has a pixel to every three degrees.
  static constexpr std::size_t kLampSide = 1024;

  /// Returns the half angle in radians within which all points of a lamp see the part.
  [[nodiscard]] double cone_over_part() const {
    // A spot's picture is a plane. An LED sends a thousandth of its light beyond this angle.
    constexpr double kWidest = 88 * kRadiansPerDegree;
    double cosine = 1;
    for (const Emitter& light : bench_.light.emitters(kSourceSamples)) {
      for (const Vec3& corner : corners_)
        cosine = std::min(cosine, dot(unit(corner - light.position.value()), light.direction));
    }
    return std::min(std::acos(cosine), kWidest);
  }

  /// Returns the intensities on a square across the cone, as a spot light projects its picture.
  [[nodiscard]] std::vector<double> emission_in_cone() const {
    const Vec3 ahead = bench_.light.direction;
    const Vec3 side = across(ahead);
    const auto tangent = [&](double k) {
      return std::tan(cone_) * (2 * (k + 0.5) / kLampSide - 1);
    };
    return row_by_row(kLampSide, kLampSide, [&](double x, double y) {
      return bench_.light.intensity(
          unit(ahead + tangent(x) * side + tangent(y) * cross(ahead, side)));
    });
  }

  [[nodiscard]] double brightest() const {
    return emission_.empty() ? 1 : std::ranges::max(emission_);
  }

  /// Takes the unit axes to these three, and the origin to the last.
  [[nodiscard]] std::string placement(const std::array<Vec3, 4>& columns) const {
    std::string numbers;
    for (std::size_t row = 0; row < 3; ++row) {
      for (const Vec3& column : columns)
        numbers += fmt::format("{:.9g} ", from_upright(column, up_)[row]);
    }
    return fmt::format(R"(<transform name="to_world"><matrix value="{}0 0 0 1"/></transform>)",
                       numbers);
  }

  static Vec3 across(const Vec3& direction) { return unit(cross({0, 1, 0}, direction)); }

  /// The light's power at which the picture's white renders as about 1.
  [[nodiscard]] double exposure() const {
    // This many facets tell the flux well enough. An odd stride keeps out of step with a grid.
    constexpr std::size_t kFacets = 4096;
    const std::size_t stride = surface_.triangles.size() / kFacets | 1U;
    double flux = 0;
    for (std::size_t k = 0; k < surface_.triangles.size(); k += stride) {
      const Triangle& t = surface_.triangles[k];
      const Arrival arrival = arrival_at(bench_, bench_.light, surface_.corner(t, 0));
      flux += static_cast<double>(stride) * arrival.strength *
              std::abs(dot(surface_.normal(t), {arrival.slant.x, arrival.slant.y, 1})) / 2;
    }
    return kPi * bench_.film.pixel * bench_.film.pixel / (flux * bench_.film.peak);
  }

  /// A picture that is seen from the back gets a mirrored camera on the lit side.
  [[nodiscard]] std::string screen_and_camera() const {
    const Screen& screen = bench_.screen;
    const Point half = 0.5 * bench_.film.size();
    const double standoff = 0.25 * dot(bench_.middle - screen.center, screen.normal);
    return fmt::format(R"(  <shape type="rectangle" id="screen">
    {}
    <bsdf type="diffuse"><float name="reflectance" value="1"/></bsdf>
  </shape>
  <sensor type="perspective">
    {}
    <float name="fov" value="{:.9g}"/>
    <float name="near_clip" value="{:.9g}"/>
    <float name="far_clip" value="{:.9g}"/>
    <sampler type="independent"><integer name="sample_count" value="$spp"/></sampler>
    <film type="hdrfilm">
      <integer name="width" value="{}"/>
      <integer name="height" value="{}"/>
      <rfilter type="box"/>
    </film>
  </sensor>
)",
                       placement({half.x * cross(screen.up, screen.normal), half.y * screen.up,
                                  screen.normal, screen.center}),
                       placement({-1 * screen.right, screen.up, -1 * screen.normal,
                                  screen.center + standoff * screen.normal}),
                       2 * std::atan(half.x / standoff) / kRadiansPerDegree, standoff / 100,
                       100 * standoff, bench_.film.columns, bench_.film.rows);
  }

  [[nodiscard]] std::string stop(const std::string& mask_name) const {
    const double half = kMaskSpan * box_.longer_side() / 2;
    return fmt::format(R"(  <shape type="rectangle" id="stop">
    {}
    <bsdf type="mask">
      <texture type="bitmap" name="opacity">
        <string name="filename" value="{}"/>
        <string name="filter_type" value="nearest"/>
        <boolean name="raw" value="true"/>
      </texture>
      <bsdf type="diffuse"><float name="reflectance" value="0"/></bsdf>
    </bsdf>
  </shape>
)",
                       placement({Vec3{half, 0, 0},
                                  {0, half, 0},
                                  {0, 0, 1},
                                  {box_.middle().x, box_.middle().y, underside_ - 1e-3 * half}}),
                       mask_name);
  }

  [[nodiscard]] std::string lamp(const Emitter& light, double power) const {
    const Vec3 position = light.position.value();
    const double angle = cone_ / kRadiansPerDegree;
    const Vec3 side = across(light.direction);
    return fmt::format(R"(  <emitter type="spot">
    {}
    <float name="beam_width" value="{:.6g}"/>
    <float name="cutoff_angle" value="{:.6g}"/>
    <float name="intensity" value="{:.6g}"/>{}
  </emitter>
)",
                       placement({side, cross(light.direction, side), light.direction, position}),
                       0.999 * angle, angle, power * brightest(),
                       emission_.empty() ? "" : "\n    <ref name=\"texture\" id=\"emission\"/>");
  }

  /// A clear sheet just before the part.
  [[nodiscard]] std::string beam(const Emitter& light, double power) const {
    const Vec3 side = across(light.direction);
    const Vec3 other = cross(light.direction, side);
    Box extent;
    double before = 0;
    for (const Vec3& corner : corners_) {
      extent.include({dot(corner - bench_.middle, side), dot(corner - bench_.middle, other)});
      before = std::max(before, dot(bench_.middle - corner, light.direction));
    }
    const Vec3 center = bench_.middle + extent.middle().x * side + extent.middle().y * other -
                        (before + 0.01 * box_.longer_side()) * light.direction;
    return fmt::format(R"(  <shape type="rectangle">
    {}
    <bsdf type="null"/>
    <emitter type="directionalarea"><float name="radiance" value="{:.6g}"/></emitter>
  </shape>
)",
                       placement({extent.size().x / 2 * side, extent.size().y / 2 * other,
                                  light.direction, center}),
                       power);
  }

  const OpticalBench& bench_;
  const Surface& surface_;
  double underside_;
  Axis up_;
  Box box_;
  std::vector<Vec3> corners_;  ///< of the box around the part
  double cone_ = 0;
  std::vector<double> emission_;  ///< It is empty for a lamp that shines evenly.
};

std::string scene_stem(const Design& design, std::size_t index) {
  const bool is_first = design.problem.losses[index].optics.get() == design.optics();
  return is_first ? "scene" : fmt::format("scene-{}", index);
}

}  // namespace

std::vector<std::string> scene_names(const Design& design, std::size_t index) {
  const OpticalBench* bench = design.problem.losses[index].optics.get();
  const std::string stem = scene_stem(design, index);
  std::vector<std::string> names = {stem + ".xml"};
  if (!bench->is_mirror) names.push_back(stem + kStopFile);
  if (bench->light.emission) names.push_back(stem + kLampFile);
  return names;
}

void write_scene(const Design& design, std::size_t index, const Surface& top, double underside,
                 OutputFiles& files) {
  const OpticalBench& bench = *design.problem.losses[index].optics;
  const std::string stem = scene_stem(design, index);
  const SceneWriter writer(bench, top, underside, design.domain.up);
  files.at(stem + ".xml").write(writer.xml(stem));
  if (!bench.is_mirror) files.at(stem + kStopFile).write(writer.mask_png());
  if (bench.light.emission) files.at(stem + kLampFile).write(writer.lamp_png());
}

}  // namespace bumpfit
