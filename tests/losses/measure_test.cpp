// Bumps recovered from photographs and normals that the tests make themselves.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

struct Cap {
  Point center;
  double height, radius;

  [[nodiscard]] double sphere() const { return (radius * radius / height + height) / 2; }
};

/// A plate of 18 mm with five lenslets that do not touch.
struct Plate : Workshop {
  static constexpr double kSide = 18;
  static constexpr std::size_t kPixels = 48;
  static constexpr std::array<Cap, 5> kCaps = {{{{4, 4.3}, 0.08, 2.5},
                                                {{13.2, 3.9}, 0.07, 2.2},
                                                {{9.1, 9.2}, 0.1, 2.7},
                                                {{3.6, 13.8}, 0.06, 2.1},
                                                {{14.1, 13.6}, 0.09, 2.4}}};

  static Vec3 normal_at(Point p) {
    for (const Cap& cap : kCaps) {
      const Point side = 1 / cap.sphere() * (p - cap.center);
      if (length(p - cap.center) < cap.radius)
        return {side.x, side.y, std::sqrt(1 - dot(side, side))};
    }
    return {0, 0, 1};
  }

  /// The camera blurs by 0.7 pixels, sees ambient light of 0.4, adds noise and clips at 3.5.
  static Raster photograph(double distance) {
    constexpr std::size_t kRays = 12 * kPixels;
    Raster light{kPixels, kPixels, std::vector<double>(kPixels * kPixels)};
    for (std::size_t y = 0; y < kRays; ++y) {
      for (std::size_t x = 0; x < kRays; ++x) {
        const Point start =
            kSide / kRays * Point{static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5};
        const Vec3 n = normal_at(start);
        const double turn = std::sqrt(1 - 1.49 * 1.49 * (1 - n[2] * n[2])) - 1.49 * n[2];
        const Point hit = start + distance * turn / (1.49 + turn * n[2]) * Point{n[0], n[1]};
        const auto pixel = [](double at) {
          return static_cast<std::size_t>((1 - at / kSide) * kPixels);
        };
        light.values[pixel(hit.y) * kPixels + pixel(hit.x)] += 1.0 / 144;
      }
    }
    for (double& value : light.values) value -= 1;
    light = blurred(light, 0.7);
    Random random(3);
    for (double& value : light.values)
      value = std::min((value + 1.4) * random.uniform(0.97, 1.03) / 3.5, 1.0);
    return light;
  }

  void write_normals(const std::string& name, double green) {
    constexpr int kSamples = 73;
    std::vector<std::uint8_t> colours;
    for (int y = kSamples - 1; y >= 0; --y) {
      for (int x = 0; x < kSamples; ++x) {
        const Vec3 n = normal_at({0.25 * x, 0.25 * y});
        for (const double part : {n[0], green * n[1], n[2]})
          colours.push_back(static_cast<std::uint8_t>(std::lround(127.5 * (part + 1))));
      }
    }
    write(name, encode_rgb_png(kSamples, kSamples, colours.data()));
  }

  nlohmann::json fit(const std::string& losses,
                     const std::string& start = R"("grow": {"count": 5})") {
    return run("optimize",
               fmt::format(R"({{"mesh": {{"grid": {{"size": 18, "vertices": [145, 145]}}}},
        "field": {{"profile": "spherical_cap", "radius": 2.5, "amplitude": 0.08, "fixed": ["tilt"]}},
        "optimizer": {{"steps": 400}}, "export": {{"residual": {{"format": "npy"}}}}, {}, "losses": [{}]}})",
                           start, losses));
  }

  void check_caps() {
    const nlohmann::json bumps = read_json("o/result.json")["bumps"];
    REQUIRE(bumps.size() == kCaps.size());
    for (const Cap& cap : kCaps) {
      const auto gap = [&](const nlohmann::json& bump) {
        return length(Point{number_at(bump, "center/0"), number_at(bump, "center/1")} - cap.center);
      };
      const nlohmann::json found = *std::ranges::min_element(bumps, {}, gap);
      INFO(found.dump());
      CHECK(gap(found) < 0.03);
      CHECK(std::abs(number_at(found, "radius") / cap.radius - 1) < 0.03);
      CHECK(std::abs(number_at(found, "amplitude") / cap.height - 1) < 0.08);
    }
  }
};

constexpr const char* kPhotograph =
    R"({"type": "caustic", "target": "near.npy", "distance": 45, "measured": true})";

}  // namespace

TEST_CASE("growth finds every lenslet in a photograph, and the camera that took it") {
  Plate plate;
  plate.write("near.npy", encode_npy(Plate::photograph(45)));
  const nlohmann::json report = plate.fit(kPhotograph);
  plate.check_caps();
  // Five lenslets say less of the camera than a whole plate does.
  CHECK(std::abs(number_at(report, "losses/0/ambient") - 0.4) < 0.15);
  CHECK(std::abs(number_at(report, "losses/0/blur") - 0.7) < 0.12);
  CHECK(number_at(report, "losses/0/clipped") > 0.01);
  CHECK(number_at(report, "losses/0/photo_error") < 0.03);
  CHECK(parse_npy(plate.read("o/residual.npy"), "").values.size() == 48 * 48);

  const std::string table = plate.read("o/bumps.csv");
  CHECK(table.starts_with("x,y,amplitude,radius,radius_of_curvature,focal_length\n"));
  REQUIRE(plate.shell(R"(bumpfit apply o/result.json --set 'bumps={"file": "o/bumps.csv"}' -o p)")
              .status == 0);
  CHECK(plate.read("p/bumps.csv") == table);

  const ProgramRun init = plate.shell("bumpfit init measure near.npy --size 18 --distance 45");
  CHECK_CONTAINS(init.out, R"("count": 5})");
  const ProgramRun plain = plate.shell(
      "bumpfit optimize c.json --set losses.0.measured=false --set losses.0.resolution=48 --steps "
      "20");
  CHECK_CONTAINS(plain.err, R"(add "measured": true)");
}

TEST_CASE("relocation rescues a rough list, from two photographs of which one is masked" *
          doctest::skip(kIsSanitized)) {
  Plate plate;
  Raster spoilt = Plate::photograph(45);
  Raster mask{48, 48, std::vector(spoilt.values.size(), 1.0)};
  for (std::size_t i = 0; i < 480; ++i) spoilt.values[i] = mask.values[i] = 0;
  plate.write("near.npy", encode_npy(spoilt));
  plate.write("mask.npy", encode_npy(mask));
  plate.write("far.npy", encode_npy(Plate::photograph(30)));
  plate.fit(
      R"({"type": "caustic", "target": "near.npy", "mask": "mask.npy", "distance": 45, "measured": true},
               {"type": "caustic", "target": "far.npy", "distance": 30, "measured": true})",
      R"("grow": {"count": 5, "relocate": true}, "bumps": [[5, 5], [9, 16], [9, 2], [10, 8], [17, 9]])");
  plate.check_caps();
}

TEST_CASE("growth finds every lenslet in a normal map, and a flipped green is named") {
  Plate plate;
  plate.write_normals("up.png", 1);
  plate.write_normals("down.png", -1);
  const nlohmann::json report = plate.fit(R"({"type": "normals", "target": "up.png"})");
  plate.check_caps();
  CHECK(number_at(report, "losses/0/rmse") < 0.6);
  CHECK(report["warnings"].empty());
  const std::string flipped = "bumpfit apply o/result.json -o p --json --target down.png";
  CHECK_CONTAINS(plate.shell(flipped).err, R"("green": "down")");
  const ProgramRun mended = plate.shell(flipped + " --set losses.0.green=down");
  CHECK(number_at(nlohmann::json::parse(mended.out), "losses/0/rmse") < 0.6);
  plate.write_picture("grey.png", 4, 4, letter_f);
  CHECK_CONTAINS(plate.shell("bumpfit apply c.json --target grey.png").err, "is grey");
}

TEST_CASE("the light that verify traces goes straight back in as a photograph") {
  Plate plate;
  plate.write("near.npy", encode_npy(Plate::photograph(45)));
  plate.run("apply", fmt::format(R"({{"mesh": {{"grid": {{"size": 18, "vertices": [145, 145]}}}},
      "bumps": [{{"center": [6, 11], "amplitude": 0.1, "radius": 2}}], "losses": [{}]}})",
                                 kPhotograph));
  const ProgramRun again = plate.shell(
      "bumpfit verify c.json o/surface.obj --images -o v >/dev/null; "
      "bumpfit verify c.json o/surface.obj --target v/traced-0.npy --json");
  REQUIRE_MESSAGE(again.status == 0, again.err);
  const nlohmann::json scores = nlohmann::json::parse(again.out);
  CHECK(number_at(scores, "losses/0/photo_error") < 0.02);
  CHECK(number_at(scores, "losses/0/ambient") < 0.05);
}

}  // namespace bumpfit::test
