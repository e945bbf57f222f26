#include "readers/protobuf/wire.h"

#include <gtest/gtest.h>

namespace accelkit::protobuf {
namespace {

using namespace std::string_view_literals;

TEST(ProtobufWire, ReadsEachWireType) {
  std::string_view message = "\x08\x96\x01\x12\x02hi\x1d\x01\x02\0\0\x21\x01\0\0\0\0\0\0\x80"sv;
  EXPECT_EQ(take_field(message).value, 150U);
  EXPECT_EQ(take_field(message).bytes, "hi");
  EXPECT_EQ(take_field(message).value, 0x201U);
  const Field last = take_field(message);
  EXPECT_EQ(last.number, 4U);
  EXPECT_EQ(last.value, 0x8000000000000001U);
  EXPECT_TRUE(message.empty());
}

TEST(ProtobufWire, RefusesWhatIsNotAWholeField) {
  for (std::string_view message :
       {""sv, "\0\0"sv, "\x08"sv, "\x08\x80"sv, "\x0b"sv, "\x0f"sv, "\x12\x03hi"sv, "\x1d\x01"sv,
        "\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"sv,
        "\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"sv}) {
    EXPECT_THROW(take_field(message), Malformed);
  }
}

}  // namespace
}  // namespace accelkit::protobuf
