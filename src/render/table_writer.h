#pragma once

#include <memory>

#include "base/page.h"
#include "render/format.h"
#include "render/output.h"

namespace accelkit {

// One layout. Each table is begin(), its rows and end(), and stays alive until then.
class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual void begin(const Table& table) = 0;
  virtual void row(const Row& row) = 0;
  virtual void end() {}
  // Layouts for programs leave prose out.
  virtual void paragraph(const std::vector<std::string>& /*lines*/) {}
  virtual void warnings(const std::vector<std::string>& lines) { paragraph(lines); }
  virtual void picture(const Picture& /*picture*/) {}
  virtual void finish() {}
};

struct WriterSetup {
  Format format;
  Output& output;
  bool titles;                       // for people
  bool several_tables;               // so that rows must say which they belong to
  std::string subject = "accelkit";  // a page's title
};

std::unique_ptr<TableWriter> make_aligned_writer(const WriterSetup& setup);
std::unique_ptr<TableWriter> make_delimited_writer(const WriterSetup& setup);
std::unique_ptr<TableWriter> make_html_writer(const WriterSetup& setup);
std::unique_ptr<TableWriter> make_json_writer(const WriterSetup& setup);
std::unique_ptr<TableWriter> make_markdown_writer(const WriterSetup& setup);

}  // namespace accelkit
