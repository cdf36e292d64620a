#include "tests/support/workshop.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/inspect/verdict.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit::test {

void Workshop::write_picture(const std::string& name, int columns, int rows,
                             const std::function<double(double, double)>& stored) {
  std::vector<std::uint16_t> samples;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      samples.push_back(static_cast<std::uint16_t>(
          std::lround(65535 * stored((x + 0.5) / columns, (y + 0.5) / rows))));
    }
  }
  // With its gamma of 1 taken out, the file is sRGB, as most pictures are.
  std::string png = encode_grey_png(columns, rows, false, samples.data());
  write(name, png.erase(png.find("gAMA") - 4, 16));
}

void Workshop::write_sheet(const std::string& name, int columns, int rows,
                           const std::function<std::optional<Vec3>(double, double)>& place) {
  std::string text;
  std::vector<int> numbers;
  int count = 0;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      const std::optional<Vec3> p = place(x / (columns - 1.0), y / (rows - 1.0));
      numbers.push_back(p ? ++count : 0);
      if (p) text += fmt::format("v {} {} {}\n", (*p)[0], (*p)[1], (*p)[2]);
    }
  }
  for (int i = 0; i + columns < columns * rows; ++i) {
    if (i % columns == columns - 1) continue;
    const std::array quad = {numbers[i], numbers[i + 1], numbers[i + columns + 1],
                             numbers[i + columns]};
    if (std::ranges::min(quad) > 0)
      text += fmt::format("f {} {} {} {}\n", quad[0], quad[1], quad[2], quad[3]);
  }
  write(name, text);
}

nlohmann::json Workshop::run(const std::string& command, const std::string& config) {
  write("c.json", config);
  const ProgramRun ran =
      shell(fmt::format("bumpfit {} c.json -o o --json --quiet --device cpu", command));
  REQUIRE_MESSAGE(ran.status == 0, ran.err);
  return nlohmann::json::parse(ran.out);
}

nlohmann::json Workshop::run_failing(const std::string& command, const std::string& config) {
  write("c.json", config);
  const ProgramRun ran =
      shell(fmt::format("bumpfit {} c.json -o o --json --quiet --device cpu", command));
  REQUIRE_MESSAGE(ran.status == 1, ran.err);
  CHECK(shell("cd o && ls preview.png report.json result.json surface.obj").status == 0);
  CHECK(shell("ls o | grep -e '^solid' -e '^part.md'").out == "");
  return nlohmann::json::parse(ran.out);
}

Verification Workshop::check_export(const std::string& config) {
  const Design design = load(config.empty() ? read("c.json") : config, Purpose::kVerify);
  return judge(design, read_mesh(path("o/surface.obj"), notes), {}, {}, notes).value();
}

std::string Workshop::refusal(const std::string& config) {
  write("c.json", config);
  const ProgramRun ran = shell("bumpfit apply c.json -o refused --quiet");
  return ran.status == 2 && !std::filesystem::exists(path("refused/surface.obj"))
             ? ran.err
             : fmt::format("exit status {}", ran.status);
}

double score_of(const LossCheck& check, std::string_view name) {
  const auto found = std::ranges::find(check.scores, name, &Score::name);
  REQUIRE(found != check.scores.end());
  return found->value;
}

Point centroid(const std::vector<double>& image, std::size_t columns) {
  Point sum;
  double total = 0;
  for (std::size_t i = 0; i < image.size(); ++i) {
    const std::size_t row = i / columns;
    sum = sum +
          image[i] * Point{static_cast<double>(i % columns) + 0.5, static_cast<double>(row) + 0.5};
    total += image[i];
  }
  return 1 / total * sum;
}

double letter_f(double right, double down) {
  const auto within = [&](double last_right, double top, double bottom) {
    return right > 0.125 && right < last_right && down > top && down < bottom;
  };
  return within(0.25, 0.125, 0.75) || within(0.625, 0.125, 0.25) || within(0.5, 0.375, 0.5) ? 1 : 0;
}

}  // namespace bumpfit::test
