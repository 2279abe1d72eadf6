package abi

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// The descriptors are ones that Mesa 25.0 emits on Tiger Lake.
func TestDescriptors(t *testing.T) {
	for _, c := range []struct {
		sfid         isa.Func
		desc, exDesc uint32
		want         string
	}{
		{isa.SFIDSampler, 0x02422102, 0xc0, "sample_l simd=8 surface=2 sampler=1"},
		{isa.SFIDSampler, 0x04458001, 0x80, "sample_lz simd=16 surface=1 sampler=0"},
		{isa.SFIDSampler, 0x024a8001, 0x80, "gather4 simd=8 surface=1 sampler=0 header"},
		{isa.SFIDURB, 0x04088007, 0x40, "urb_write offset=0 masked"},
		{isa.SFIDURB, 0x041a0128, 0, "urb_read offset=18 per_slot"},
		{isa.SFIDRender, 0x10031800, 0, "target_write surface=0 simd=16 upper last target=0"},
		{isa.SFIDRender, 0x02030401, 0x10c0, "target_write surface=1 simd=8 target=1"},
		{isa.SFIDRender, 0x044b4100, 0, "target_read surface=0 simd=8"},
		{isa.SFIDConstant, 0x02184202, 0, "constant_read surface=2 bytes=32"},
		{isa.SFIDData0, 0x020a02fd, 0x40, "aligned_write surface=253 bytes=32"},
		{isa.SFIDData0, 0x020ac2fd, 0x80, "dword_write surface=253 simd=8 header"},
		{isa.SFIDData0, 0x0219e0fe, 0, "fence surface=254"},
		{isa.SFIDData1, 0x02026c01, 0x80, "untyped_write surface=1 simd=8 components=3"},
		{isa.SFIDData1, 0x04008402, 0x80, "untyped_atomic surface=2 swap simd=16"},
		{isa.SFIDData1, 0x0424b7fd, 0x80, "a64_atomic add wide returns"},
		{isa.SFIDData1, 0x0216f2fe, 0x40, "float_atomic surface=254 fmin simd=8 returns"},
		{isa.SFIDData1, 0x04415001, 0, "typed_read surface=1 components=15"},
		{isa.SFIDData1, 0x0211a402, 0x80, "typed_atomic surface=2 swap returns"},
		{isa.SFIDData1, 0x043468fd, 0, "a64_read simd=8 components=7"},
		{isa.SFIDData1, 0x021d0afd, 0, "a64_block_read bytes=32"},
		{isa.SFIDGateway, 0x02000004, 0, "barrier"},
		{isa.SFIDSpawner, 0x02000000, 0, "end_thread"},
		{isa.SFIDInterpolator, 0x04413000, 0x80, "at_offsets simd=16"},
		{isa.SFIDInterpolator, 0x0220407c, 0, "at_offset simd=8 linear x=-4 y=7"},
	} {
		m, err := Decode(c.sfid, c.desc, c.exDesc)
		if err != nil || m.String() != c.want {
			t.Errorf("%#x: got %q, %v; want %q", c.desc, &m, err, c.want)
			continue
		}
		if sfid, desc, exDesc := m.Encode(isa.LengthsOf(c.desc, c.exDesc)); sfid != c.sfid || desc != c.desc || exDesc != c.exDesc {
			t.Errorf("%s: encoded as %d, %#x, %#x", &m, sfid, desc, exDesc)
		}
	}
}

func TestDecodeRefusesStrayBits(t *testing.T) {
	for _, desc := range []uint32{0x0240d001, 0x02460001, 0x42420001} {
		if m, err := Decode(isa.SFIDSampler, desc, 0); err == nil {
			t.Errorf("%#x decoded as %s", desc, &m)
		}
	}
}

func TestSamplerHeader(t *testing.T) {
	want := SamplerHeader{Offset: [3]int8{-8, 7, -1}, Omit: 0b1100, Gather: 2}
	if got, ok := DecodeSamplerHeader(0x2c87f); !ok || got != want || want.Bits() != 0x2c87f {
		t.Errorf("decoded %+v, %v; encoded %#x", got, ok, want.Bits())
	}
}
