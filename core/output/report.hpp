// report.json and history.csv.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "core/output/outcome.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

std::string report_json(const Job& job, const Outcome& outcome, const Notes& notes,
                        double total_seconds);

void write_history(const Problem& problem, const Solution& solution, OutputFile& out);

void add_scores(nlohmann::ordered_json& entry, const LossCheck& check);

}  // namespace bumpfit
