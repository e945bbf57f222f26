#include "readers/refusal.h"

#include "base/text.h"
#include "readers/sqlite/database.h"

namespace accelkit {
namespace {

std::string_view why_not_database(const Source& source) {
  const std::set<std::string> tables = sqlite::Database(source.path).tables();
  if (tables.contains("KERN") || tables.contains("OPS")) return legacy_rocprof;
  if (tables.contains("rocpd_op")) {
    return "this is a database of rocmProfileData, which accelkit does not read; record with "
           "rocprofv3";
  }
  return "this SQLite database is not an Nsight Systems export: it has no StringIds table, nor the "
         "tables of rocprofv3 or msprof";
}

// By words near the start, folded.
std::string_view why_not_table(const std::string& words) {
  const auto has = [&](const char* word) { return words.find(word) != std::string::npos; };
  if (has("kernelname") && (has("beginns") || has("gpuid"))) return legacy_rocprof;
  if (has("totaldurationns")) {
    return "this table of rocprof's holds only totals; name the *_kernel_trace.csv beside it, or "
           "their folder";
  }
  if ((has("optype") || has("apiname")) && has("count") && has("timeus")) {
    return "this table of Ascend's holds only totals; name kernel_details.csv or op_summary_*.csv, "
           "or their folder";
  }
  if (has("starttimestamp") || has("starttimeus") || has("durationus") || has("tasktimeus")) {
    return "this table lacks a column for each event's name, start, or end or duration, or is of a "
           "kind that accelkit does not read; name the profiler's own kernel table, or its folder";
  }
  return {};
}

}  // namespace

std::string_view why_unreadable(const Source& source) {
  const std::string& text = source.text;
  if (source.is_folder) {
    return "this folder is not a capture, and holds no trace that accelkit reads, down to six "
           "levels; name the profiler's own files, or their folder";
  }
  if (source.head.empty()) return "the file is empty; copy or export it again";
  if (text.empty()) return "the compressed file is empty or cut short; copy or export it again";
  if (source.head.find_first_not_of('\0') == std::string::npos) {
    return "the file starts with zeros, as an interrupted export does; export it again";
  }
  if (sqlite::file_magic.starts_with(source.head)) {
    return "the file is truncated; copy or export it again";
  }
  if (source.head.starts_with(sqlite::file_magic)) return why_not_database(source);
  if (text.starts_with(sqlite::file_magic)) return "the database is compressed; gunzip it first";
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return "the file is in UTF-16; save it as UTF-8";
  }
  if (text.starts_with("PK\3\4")) {
    return "this is a zip archive or a workbook; unpack it, or name the profiler's own CSV file";
  }
  if (source.path.ends_with(".pftrace")) {
    return "accelkit does not read Perfetto's format; name the trace that it was exported from or, "
           "from rocprofv3, ask for --output-format rocpd, json or csv";
  }
  if (const std::string_view why = why_not_table(folded(text.substr(0, 2000))); !why.empty())
    return why;
  return "not a trace that accelkit reads: those are its own captures, Nsight Systems' .sqlite and "
         ".nsys-rep files, Chrome traces such as PyTorch's, and the output of rocprofv3 and msprof";
}

}  // namespace accelkit
