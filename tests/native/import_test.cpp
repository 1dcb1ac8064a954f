#include "import/tensorflow/import.h"

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "array/elements.h"
#include "core/error.h"
#include "graph/samediff.h"

namespace nd {
namespace {

std::vector<char> example_graph() {
  std::ifstream file("web/examples/core-ops.pb", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The bytes are in a block of their exact size, so that reading past them is caught.
std::vector<double> one_hot_of(const std::vector<char>& file, const Dims& labels) {
  SameDiff sd;
  tensorflow::import_graph_def(std::string_view(file.data(), file.size()), sd.graph(), 1000);
  const Feed feed{sd.graph().find("labels"), copy_elements(int64_vector(labels), DType::kInt32)};
  return to_doubles(sd.output({&feed, 1}, {sd.graph().find("hot")})[0]);
}

TEST(ImportTensorFlow, RunsARecordedGraph) {
  EXPECT_EQ(one_hot_of(example_graph(), {1}), (std::vector<double>{0.125, 0.75, 0.125}));
}

TEST(ImportTensorFlow, ReadsOrRefusesEveryTruncationAndFlippedBit) {
  const std::vector<char> file = example_graph();
  const auto expect_clean = [](const std::vector<char>& damaged) {
    try {
      one_hot_of(damaged, {1});
    } catch (const Error& error) {
      EXPECT_NE(error.code(), ErrorCode::kInternal) << error.what();
    }
  };
  ASSERT_FALSE(file.empty());
  for (size_t i = 0; i < file.size(); ++i) {
    expect_clean({file.data(), file.data() + i});
    for (int bit = 0; bit < 8; ++bit) {
      std::vector<char> damaged = file;
      damaged[i] = static_cast<char>(damaged[i] ^ (1 << bit));
      expect_clean(damaged);
    }
  }
}

}  // namespace
}  // namespace nd
