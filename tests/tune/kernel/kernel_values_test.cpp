#include <gmock/gmock.h>

#include <cstring>

#include "base/error.h"
#include "tune/kernel/contents.h"
#include "tune/spec/python_list.h"

namespace accelkit::tune {
namespace {

std::string listed(std::string_view text) {
  std::string all;
  for (const Value& value : evaluate_list(text)) all += text_of(value) + ';';
  return all;
}

TEST(PythonList, HasPythonsValues) {
  EXPECT_EQ(listed("[1, 2.5, 'a, b]', True,]"), "1;2.5;a, b];1;");
  EXPECT_EQ(listed("(1, 2) + [3 + 4]"), "1;2;7;");
  EXPECT_EQ(listed("[1, 2] + list(range(32, 96+1, 32))"), "1;2;32;64;96;");
  EXPECT_EQ(listed("range(6, 0, -2)"), "6;4;2;");
  EXPECT_EQ(listed("[2**i for i in range(5) if i != 2]"), "1;2;8;16;");
  EXPECT_EQ(listed("list(min(tile, 3) if tile > 1 else 0 for tile in [1, 2, 5])"), "0;2;3;");
}

TEST(PythonList, RefusesWhatItCannotCompute) {
  for (const char* text : {"", "7", "[1", "[1] * 2", "[1] [2]", "range(0, 9, 0)", "range(10**9)",
                           "[i * j for i in [1] for j in [2]]", "[1 / i for i in range(2)]", "[x]"})
    EXPECT_THROW(evaluate_list(text), Error) << text;
}

// Every finite number of 16 bits must get its own bits back, and a tie must go to the even one.
TEST(Encode, RoundsToSixteenBitsAsIeeeDoes) {
  for (const auto& [type, infinity] : {std::pair{verify::fp16, 0x7c00}, {verify::bf16, 0x7f80}}) {
    const auto number = [type](uint16_t bits) {
      return static_cast<double>(verify::exact_value(type, reinterpret_cast<const char*>(&bits)));
    };
    const auto bits_of = [type](double value) {
      uint16_t bits = 0;
      std::memcpy(&bits, kernel::encode(type, value).data(), sizeof bits);
      return bits;
    };
    for (int bits = 0; bits + 1 < infinity; ++bits) {
      ASSERT_EQ(bits_of(number(bits)), bits);
      ASSERT_EQ(bits_of(-number(bits)), bits | 0x8000);
      ASSERT_EQ(bits_of((number(bits) + number(bits + 1)) / 2), bits + bits % 2);
    }
    EXPECT_EQ(bits_of(1e300), infinity);
  }
}

TEST(Encode, TakesOnlyIntegersThatFit) {
  const verify::ElementType int8 = verify::parse_element_type("int8");
  EXPECT_EQ(kernel::encode(int8, -128), "\x80");
  EXPECT_EQ(kernel::encode(verify::parse_element_type("int64"), INT64_MAX),
            "\xff\xff\xff\xff\xff\xff\xff\x7f");
  EXPECT_THROW(kernel::encode(int8, 128), Error);
  EXPECT_THROW(kernel::encode(int8, 0.5), Error);
  EXPECT_THROW(kernel::encode(verify::parse_element_type("uint8"), -1), Error);
}

}  // namespace
}  // namespace accelkit::tune
