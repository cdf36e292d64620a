// report.json and history.csv.
#pragma once

#include "core/inspect/verify.hpp"
#include "core/io/export/exports.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {

std::string report_json(const Design& design, const Result& result,
                        const std::optional<Verification>& checked, const ExportFigures& figures,
                        const Notes& notes, double total_seconds);

void write_history(const Problem& problem, const Solution& solution, OutputFile& out);

void add_scores(Json& entry, const LossCheck& check);

}  // namespace bumpfit
