#include "core/output/report.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace bumpfit {

std::string report_json(const Job& job, const Outcome& outcome, const Notes& notes,
                        double total_seconds) {
  using Json = nlohmann::ordered_json;
  Json losses = Json::array();
  for (std::size_t k = 0; k < outcome.losses.size(); ++k) {
    const LossOutcome& loss = outcome.losses[k];
    Json entry = {{"type", job.problem.losses[k].type()},
                  {"weight", job.problem.losses[k].weight},
                  {"initial", loss.initial},
                  {"final", loss.final}};
    if (loss.error) {
      entry["rmse"] = loss.error->rmse;
      entry["max_error"] = loss.error->max_error;
      entry["missing"] = loss.error->missing;
    } else if (outcome.verification) {
      add_scores(entry, outcome.verification->losses[k]);
    }
    losses.push_back(entry);
  }
  const Solution& solution = outcome.solution;
  Json report = {{"version", kFormatVersion},
                 {"bumpfit", BUMPFIT_VERSION},
                 {"device", outcome.device},
                 {"engine", outcome.engine},
                 {"units", job.config.units},
                 {"vertices", job.mesh.positions.size()},
                 {"moving_vertices", job.problem.points.size()},
                 {"bumps", solution.field.bumps.size()},
                 {"steps", solution.steps},
                 {"best_step", solution.best_step},
                 {"stop_reason", name_of(solution.stop_reason)},
                 {"seconds", {{"total", total_seconds}, {"optimize", solution.seconds}}},
                 {"peak_to_valley", outcome.peak_to_valley},
                 {"losses", losses},
                 {"warnings", notes.warnings}};
  if (const auto& checked = outcome.verification) {
    report["surface"] = {{"peak_to_valley", checked->peak_to_valley},
                         {"steepest_slope", checked->steepest_slope}};
  }
  if (outcome.solid_is_watertight)
    report["solid"] = {{"watertight", *outcome.solid_is_watertight},
                       {"thinnest", outcome.solid_thinnest}};
  if (const auto& map = outcome.heightmap) {
    const auto& [origin, spacing] = map->placement;
    report["heightmap"] = {{"scale", map->scale},
                           {"offset", map->offset},
                           {"spacing", {spacing.x, spacing.y}},
                           {"origin", {origin.x, origin.y}}};
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void write_history(const Problem& problem, const Solution& solution, OutputFile& out) {
  const std::size_t width = problem.losses.size();
  out.write("step,loss");
  for (std::size_t k = 0; k < width; ++k)
    out.write(fmt::format(",{}_{}", problem.losses[k].type(), k));
  out.write("\n");
  for (std::size_t step = 0; step * width < solution.history.size(); ++step) {
    const auto row = std::span(solution.history).subspan(step * width, width);
    out.write(fmt::format("{},{:.9g},{:.9g}\n", step, problem.objective(row), fmt::join(row, ",")));
  }
}

void add_scores(nlohmann::ordered_json& entry, const LossCheck& check) {
  for (const auto& [name, value] : check.scores) entry[name] = value;
  if (check.limit) entry["met"] = check.limit->is_met;
}

}  // namespace bumpfit
