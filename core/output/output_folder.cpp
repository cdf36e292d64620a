#include "core/output/output_folder.hpp"

#include <tbb/parallel_invoke.h>

#include <array>
#include <system_error>

#include "core/config/write_config.hpp"
#include "core/field/exact_heights.hpp"
#include "core/mesh/normals.hpp"
#include "core/mesh/obj_writer.hpp"
#include "core/output/report.hpp"
#include "core/preview/preview.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSurface = "surface.obj";
constexpr const char* kResult = "result.json";
constexpr const char* kHistory = "history.csv";
constexpr const char* kPreview = "preview.png";
constexpr const char* kReport = "report.json";

/// A cloud has no faces to take normals from, so they follow the field's own slope.
void renew_cloud_normals(Job& job, const Field& field) {
  const Surface& surface = job.surface;
  const double step = 1e-4 * surface.spacing;
  const auto heights_at = [&](Point shift) {
    std::vector<Point> points = job.problem.points;
    for (Point& point : points) point = point + shift;
    return exact_heights(job.problem.shape, field, job.problem.scales.origin, points);
  };
  const std::array around = {heights_at({step, 0}), heights_at({-step, 0}), heights_at({0, step}),
                             heights_at({0, -step})};
  for (std::size_t i = 0; i < surface.vertices.size(); ++i) {
    Vec3& normal = job.mesh.normals[surface.vertices[i]];
    if (job.config.field.mode == Mode::kReplace) {
      normal = space_point({}, normal[component(surface.up)] < 0 ? -1 : 1, surface.up);
    }
    const Point rise{around[0][i] - around[1][i], around[2][i] - around[3][i]};
    normal = sheared_normal(normal, 0.5 / step * rise, surface.up);
  }
}

void write_surface(Job& job, const Outcome& outcome, OutputFile& out) {
  Mesh& mesh = job.mesh;
  const Surface& surface = job.surface;
  std::vector<bool> moved(mesh.positions.size());
  for (std::size_t i = 0; i < surface.vertices.size(); ++i) {
    mesh.positions[surface.vertices[i]][component(surface.up)] =
        surface.base[i] + outcome.heights[i];
    moved[surface.vertices[i]] = true;
  }
  if (!mesh.corner_normals.empty()) {
    renew_face_normals(mesh, moved);
  } else if (mesh.normals.size() == mesh.positions.size()) {
    renew_cloud_normals(job, outcome.solution.field);
  }
  write_obj(mesh, moved, surface.up, out);
  out.finish();
}

}  // namespace

void prepare_output_folder(const fs::path& folder, const Config& config) {
  std::error_code error;
  for (const char* name : {kSurface, kResult, kHistory, kPreview, kReport}) {
    std::vector<fs::path> inputs = input_files(config);
    // A result may be continued in place; any other config is an input like the rest.
    if (std::string_view(name) != kResult) inputs.push_back(config.file);
    for (const fs::path& input : inputs) {
      if (!fs::equivalent(input, folder / name, error)) continue;
      throw InputError(
          input, "is an input, and the output would overwrite it; choose another folder with -o");
    }
    if (fs::is_directory(folder / name, error)) {
      throw InputError(folder / name,
                       "is a folder, in the way of an output; choose another with -o");
    }
  }
  try {
    fs::create_directories(folder);
    const OutputFile probe(folder / kReport);
  } catch (const std::system_error& failure) {
    throw InputError(folder, fmt::format("cannot be the output folder ({}); choose another with -o",
                                         failure.code().message()));
  }
}

std::string write_outputs(const fs::path& folder, Job& job, const Outcome& outcome,
                          const Notes& notes, const Stopwatch& since_start) {
  OutputFile surface(folder / kSurface);
  OutputFile result(folder / kResult);
  OutputFile history(folder / kHistory);
  OutputFile preview(folder / kPreview);
  OutputFile report(folder / kReport);
  tbb::parallel_invoke([&] { write_surface(job, outcome, surface); },
                       [&] {
                         write_config(config_with(job, outcome.solution.field), folder, result);
                         write_history(job.problem, outcome.solution, history);
                         preview.write(preview_png(job, outcome));
                       });
  std::string text = report_json(job, outcome, notes, since_start.seconds());
  report.write(text);
  const std::array files = {&surface, &result, &history, &preview, &report};
  for (OutputFile* file : files) file->finish();
  for (OutputFile* file : files) file->publish();
  return text;
}

}  // namespace bumpfit
