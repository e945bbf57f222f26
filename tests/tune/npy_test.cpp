#include "tune/verify/npy.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "damaged.h"
#include "scratch_folder.h"
#include "tune/verify/tensor.h"

namespace accelkit::tune::verify {
namespace {

using testing::StartsWith;

constexpr size_t element_bytes = 24;

// Of version 1, with a header of under 256 bytes.
std::string npy_file(const std::string& header) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(element_bytes, '\1');
}

class Npy : public testing::Test {
 protected:
  Storage read(const std::string& content) const {
    std::filesystem::remove(path);  // truncating would wait for the disk
    std::ofstream(path, std::ios::binary) << content;
    return read_npy_header(InputFile(path)).value();
  }

  ScratchFolder scratch;
  std::string path = scratch.path / "t.npy";
};

TEST_F(Npy, AnOrderThatCannotBeReadIsNotGuessed) {
  EXPECT_TRUE(
      read(npy_file("{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3)}")).is_big_endian);
  EXPECT_THROW(read(npy_file("{'descr': '?f4', 'fortran_order': True, 'shape': (2, 3)}")), Error);
  EXPECT_THROW(read(npy_file("{'descr': '>f4', 'fortran_order': Tru, 'shape': (2, 3)}")), Error);
}

TEST_F(Npy, ComplexNumbersHaveTwoParts) {
  const auto of_type = [&](const std::string& type) {
    return read(npy_file("{'descr': '" + type + "', 'fortran_order': False, 'shape': (3,)}")).type;
  };
  EXPECT_EQ(of_type("<c8"), complex_of(fp32));
  for (const char* type : {"<c4", "<c32", "<c0", "<f16", "<c-8"})
    EXPECT_THROW(of_type(type), Error);
}

// Under the sanitizers, this also shows that no damage leads to undefined behaviour.
TEST_F(Npy, ADamagedFileIsNamedOrReadWithinItsBounds) {
  const std::string header = "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 1, 3), }   \n";
  std::mt19937 random(1);
  constexpr int rounds = 1000;
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string content =
        round % 4 == 0 ? damaged(npy_file(header), random) : npy_file(damaged(header, random));
    try {
      const Storage storage = read(content);
      std::string elements(storage.count * storage.type.bytes, '\0');
      ASSERT_EQ(storage.offset + elements.size(), content.size());
      Tensor(std::make_shared<InputFile>(path), storage).read(0, elements);
      EXPECT_TRUE(std::ranges::is_permutation(elements, content.substr(storage.offset)));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), StartsWith(path));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

}  // namespace
}  // namespace accelkit::tune::verify
