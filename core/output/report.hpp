// report.json and history.csv.
#pragma once

#include <string>

#include "core/output/outcome.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

std::string report_json(const Job& job, const Outcome& outcome, const Notes& notes,
                        double total_seconds);

void write_history(const Problem& problem, const Solution& solution, OutputFile& out);

}  // namespace bumpfit
