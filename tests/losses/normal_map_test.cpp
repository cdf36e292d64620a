// A normal map is read in the one way that gives a surface, or is refused.
#include "core/losses/normals/normal_map.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/keys.hpp"
#include "core/base/random.hpp"
#include "core/io/migration/migration.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

constexpr std::size_t kMapSide = 64;
using Relief = std::function<double(double, double)>;

double two_hills(double x, double y) {
  return 9 * std::exp(-(std::pow(x - 26, 2) + std::pow(y - 36, 2)) / 90) +
         4 * std::exp(-(std::pow(x - 42, 2) + std::pow(y - 24, 2)) / 40);
}

std::vector<Vec3> normals_of_relief(const Relief& height, double noise = 0) {
  Random random(5);
  const auto scatter = [&] { return noise * random.uniform(-1, 1); };
  std::vector<Vec3> normals;
  for (int row = static_cast<int>(kMapSide) - 1; row >= 0; --row) {
    for (int column = 0; column < static_cast<int>(kMapSide); ++column) {
      const double x = column;
      const double y = row;
      const Vec3 normal = unit(
          {height(x - 0.5, y) - height(x + 0.5, y), height(x, y - 0.5) - height(x, y + 0.5), 1});
      normals.push_back(unit(normal + Vec3{scatter(), scatter(), scatter()}));
    }
  }
  return normals;
}

Pixels coded_map(const std::vector<Vec3>& normals, const ChannelAxes& axes = kUsualAxes,
                 const std::function<double(double)>& curve = std::identity()) {
  Pixels pixels{kMapSide, kMapSide, 3, UINT8_MAX, {}};
  for (const Vec3& normal : normals) {
    for (const int axis : axes) {
      const double part = std::copysign(1, axis) * normal[std::abs(axis) - 1];
      pixels.samples.push_back(
          static_cast<std::uint16_t>(std::lround(255 * curve((part + 1) / 2))));
    }
  }
  return pixels;
}

bool is_off_object(std::size_t i) {
  const std::size_t row = i / kMapSide;
  return std::hypot(static_cast<double>(i % kMapSide) - 32, static_cast<double>(row) - 32) > 17;
}

Pixels on_ground(Pixels pixels, const std::array<std::uint16_t, 3>& colour) {
  for (std::size_t i = 0; i < kMapSide * kMapSide; ++i) {
    if (is_off_object(i)) std::ranges::copy(colour, &pixels.samples[3 * i]);
  }
  return pixels;
}

std::string doubt_of(const Pixels& pixels) {
  return doubt_about_axes(unit_vectors(pixels, encoding_of(pixels).value(), true), kMapSide,
                          kUsualAxes)
      .value_or("");
}

struct MapBench : Workshop {
  void save(const Pixels& pixels) {
    const std::vector<std::uint8_t> colours(pixels.samples.begin(), pixels.samples.end());
    write("n.png", encode_rgb_png(kMapSide, kMapSide, colours.data()));
  }
  /// Returns the loss's entry as a result states it.
  Json stated(const std::string& keys, Purpose purpose = Purpose::kApply) {
    const Design design = load(
        fmt::format(
            R"({{"field": {{"detail": {{"cells": 8}}}}, "losses": [{{"type": "normals", "target": "n.png"{}}}]}})",
            keys),
        purpose);
    return Keys::write(design.spec.losses[0], loss_keys);
  }
  /// Returns the keys that the migration adds, in the form that stated() takes.
  std::string old_keys(const Pixels& pixels) {
    save(pixels);
    Document config(
        nlohmann::json{{"losses", {{{"type", "normals"}, {"target", path("n.png").string()}}}}});
    migrate_pictures({config});
    std::string keys;
    for (const auto& [key, value] : config.root["losses"][0].items())
      keys +=
          key == "type" || key == "target" ? "" : fmt::format(R"(, "{}": {})", key, value.dump());
    return keys;
  }
};

}  // namespace

TEST_CASE("ordinary normal maps are read as they are") {
  const std::vector<Relief> reliefs = {
      two_hills,
      [](double, double) { return 0; },
      [](double x, double y) { return 0.01 * two_hills(x, y); },
      [](double x, double y) { return 0.6 * x - 0.3 * y; },
      [](double x, double y) { return two_hills(x, y) - x - y; },
      [](double x, double y) { return std::sin(x * kPi / 8) + std::sin(y * kPi / 4); },
      [](double x, double y) { return 2 * std::sin(x * kPi / 8) * std::sin(y * kPi / 8); },
      [](double x, double y) { return 3 * std::sin((x - 2 * y) * kPi / 16); },
      [](double x, double y) {
        return std::min({std::fmod(x + 1, 16), std::fmod(y + 1, 8), 2.0});
      },
      [](double x, double y) { return -std::max(std::abs(x - 32), std::abs(y - 32)); },
      [](double x, double y) { return -(std::pow(x - 32, 2) + std::pow(y - 32, 2)) / 60; },
      [](double x, double y) {
        return std::sqrt(std::max(900 - std::pow(x - 32, 2) - std::pow(y - 32, 2), 0.0));
      }};
  for (std::size_t k = 0; k < reliefs.size(); ++k) {
    for (const double noise : {0.0, 0.01, 0.3}) {
      INFO(k, " with noise ", noise);
      const Pixels pixels = coded_map(normals_of_relief(reliefs[k], noise));
      CHECK(encoding_of(pixels) == NormalEncoding::kLinear);
      CHECK(plain_ground(pixels, NormalEncoding::kLinear).empty());
      CHECK(doubt_of(pixels) == "");
    }
  }
  // Painted maps often have a full blue, and filtered ones have short vectors.
  std::vector<Vec3> full = normals_of_relief(two_hills);
  std::vector<Vec3> filtered = full;
  for (Vec3& normal : full) normal[2] = 1;
  for (Vec3& normal : filtered) normal = 0.8 * normal;
  for (const Pixels& pixels : {coded_map(full), coded_map(filtered)}) {
    CHECK(encoding_of(pixels) == NormalEncoding::kLinear);
    CHECK(plain_ground(pixels, NormalEncoding::kLinear).empty());
  }
}

TEST_CASE("a normal map's curve is the one that gives unit vectors") {
  const std::vector<std::pair<NormalEncoding, std::function<double(double)>>> curves = {
      {NormalEncoding::kSrgb, to_srgb},
      {NormalEncoding::kInverseSrgb, from_srgb},
      {NormalEncoding::kGamma22, [](double v) { return std::pow(v, 1 / 2.2); }},
      {NormalEncoding::kGamma18, [](double v) { return std::pow(v, 1 / 1.8); }}};
  for (const auto& curve : curves) {
    for (const double height : {0.0, 0.05, 1.0}) {
      INFO(name_in(kNormalEncodingNames, curve.first), " ", height);
      const Pixels pixels =
          coded_map(normals_of_relief([&](double x, double y) { return height * two_hills(x, y); }),
                    kUsualAxes, curve.second);
      CHECK(encoding_of(pixels) == curve.first);
      CHECK(encoding_of(on_ground(pixels, {255, 255, 255})) == curve.first);
    }
  }
}

TEST_CASE("a normal map with an unusual gamma gets no encoding") {
  for (const double gamma : {0.7, 1.4, 1.6, 2.0, 2.6}) {
    INFO(gamma);
    CHECK(!encoding_of(coded_map(normals_of_relief(two_hills), kUsualAxes,
                                 [&](double v) { return std::pow(v, 1 / gamma); })));
  }
}

TEST_CASE("a curve is found under noise that changes the vectors' lengths") {
  Pixels pixels = coded_map(normals_of_relief(two_hills), kUsualAxes, to_srgb);
  Random random(2);
  for (std::uint16_t& sample : pixels.samples)
    sample = static_cast<std::uint16_t>(std::min(sample + random.uniform(-20, 20), 255.0));
  CHECK(encoding_of(pixels) == NormalEncoding::kSrgb);
}

TEST_CASE("any plain ground is missing, and the object on it is kept") {
  const std::vector<std::array<std::uint16_t, 3>> grounds = {
      {255, 255, 255}, {0, 0, 0},       {128, 128, 128}, {201, 201, 201}, {230, 230, 230},
      {0, 255, 0},     {200, 210, 240}, {128, 128, 0},   {255, 128, 128}};
  for (const auto& ground : grounds) {
    INFO(ground[0], " ", ground[1], " ", ground[2]);
    const Pixels pixels = on_ground(coded_map(normals_of_relief(two_hills)), ground);
    REQUIRE(encoding_of(pixels) == NormalEncoding::kLinear);
    const std::vector<Vec3> vectors = unit_vectors(pixels, NormalEncoding::kLinear, true);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < vectors.size(); ++i)
      wrong += std::isnan(vectors[i][0]) != is_off_object(i) ? 1 : 0;
    CHECK(wrong == 0);
    CHECK(doubt_of(pixels) == "");
  }
}

TEST_CASE("a normal map with any other axes is named, with the axes that it has") {
  const std::vector<Vec3> normals = normals_of_relief(two_hills);
  ChannelAxes order = kUsualAxes;
  for (int turn = 0; turn < 6; ++turn, std::ranges::next_permutation(order)) {
    for (int signs = 0; signs < 8; ++signs) {
      ChannelAxes axes = order;
      for (int k = 0; k < 3; ++k) axes[k] *= (signs >> k & 1) != 0 ? -1 : 1;
      // The second of these is the usual map of a dent.
      if (axes == kUsualAxes || axes == ChannelAxes{-1, -2, 3}) continue;
      const auto name = [&](int k) { return name_in(kChannelAxisNames, axes[k]); };
      CHECK_CONTAINS(doubt_of(coded_map(normals, axes)),
                     (axes == ChannelAxes{1, -2, 3}
                          ? R"("green": "down")"
                          : fmt::format(R"(["{}", "{}", "{}"])", name(0), name(1), name(2))));
    }
  }
  CHECK_CONTAINS(doubt_of(coded_map(normals_of_relief(two_hills, 0.3), {1, -2, 3})), "DirectX");
}

TEST_CASE_FIXTURE(MapBench, "keys settle a normal map, and a result states them") {
  const std::vector<Vec3> normals = normals_of_relief(two_hills);
  save(coded_map(normals, {1, 3, -2}, to_srgb));
  CHECK_CONTAINS(error_of([&] { stated(""); }), "world");
  const Json entry = stated(R"(, "axes": ["x", "z", "-y"])", Purpose::kFit);
  CHECK(entry["encoding"] == "srgb");
  CHECK(entry["axes"][2] == "-y");
  CHECK(notes.failures.empty());
  stated(R"(, "axes": ["x", "z", "y"])", Purpose::kFit);
  CHECK_CONTAINS(notes.failures.at(0), R"(["x", "z", "-y"])");
  CHECK_CONTAINS(error_of([&] { stated(R"(, "axes": ["x", "-x", "z"])"); }), "each of x, y and z");
}

TEST_CASE_FIXTURE(MapBench, "a result of version 1 keeps its reading of a normal map") {
  const std::vector<Vec3> normals = normals_of_relief(two_hills);
  CHECK(old_keys(coded_map(normals)) == "");
  CHECK(stated(old_keys(coded_map(normals, kUsualAxes, to_srgb)))["encoding"] == "linear");
  CHECK(stated(old_keys(coded_map(normals, {1, -2, 3})))["axes"][1] == "y");
  CHECK(stated(old_keys(coded_map(normals, {1, 3, 2})))["axes"][2] == "z");
  CHECK(stated(old_keys(on_ground(coded_map(normals), {201, 201, 201})))["ground"] == "normals");
  CHECK(notes.failures.empty());
}

}  // namespace bumpfit::test
