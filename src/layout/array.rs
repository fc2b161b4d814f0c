//! Where an array has its length and its elements, and how large it is.
//!
//! ```text
//!   0        8        12 or 16
//!   | header | length | element 0 | element 1 | ... | up to 7 bytes of padding
//! ```

use std::ops::Range;

use super::Form;
use super::object::{HEADER_SIZE, OBJECT_ALIGNMENT};

/// The layout of the arrays of one class. Its numbers are private, so that only this file has the formulas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayLayout {
    base: u32,
    stride: u32,
}

/// `number * scale + displacement`, for machine code or the library to compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// What the index or the length is multiplied by.
    pub scale: u32,
    /// What is added to the product.
    pub displacement: u32,
}

impl ArrayLayout {
    /// Where the length is, as a `u32`.
    pub const LENGTH_OFFSET: usize = HEADER_SIZE as usize;
    /// Where the length ends.
    pub const LENGTH_END: usize = ArrayLayout::LENGTH_OFFSET + size_of::<u32>();
    /// The sum of the [`ArrayLayout::size_terms`] is cut to these bits.
    pub const SIZE_MASK: i32 = -(OBJECT_ALIGNMENT as i32);

    /// For elements that are stored in this form.
    #[inline]
    pub const fn of(element: Form) -> ArrayLayout {
        match element {
            Form::Scalar(scalar) => ArrayLayout::new(scalar.size(), scalar.size()),
            Form::Flat(value) => ArrayLayout::new(value.size, value.alignment),
        }
    }

    /// For elements of this many bytes, of which the first has this alignment.
    #[inline]
    pub const fn new(element_bytes: u32, alignment: u32) -> ArrayLayout {
        ArrayLayout { base: (ArrayLayout::LENGTH_END as u32).next_multiple_of(alignment), stride: element_bytes }
    }

    /// For an instance, taken as an array whose elements follow its fields. If they have no bytes, then the size is the
    /// same whatever stands in the place of the length.
    pub const fn behind_fields(fields_end: u32, element_bytes: u32) -> ArrayLayout {
        ArrayLayout { base: fields_end.next_multiple_of(OBJECT_ALIGNMENT), stride: element_bytes }
    }

    /// Where the element at `index` starts, or for the array's length, where the last one ends.
    #[inline(always)]
    pub const fn offset(self, index: u32) -> usize {
        self.base as usize + self.bytes(index)
    }

    /// The bytes that `count` elements take.
    #[inline(always)]
    pub const fn bytes(self, count: u32) -> usize {
        count as usize * self.stride as usize
    }

    /// The offsets that the elements of an array of this length take.
    #[inline]
    pub const fn extent(self, length: u32) -> Range<usize> {
        self.offset(0)..self.offset(length)
    }

    /// The bytes that a whole array takes.
    #[inline(always)]
    pub const fn size(self, length: u32) -> usize {
        let Terms { scale, displacement } = self.size_terms();
        (length as usize * scale as usize + displacement as usize) & ArrayLayout::SIZE_MASK as usize
    }

    /// The index of the element that has the byte at `offset`, whatever the array's length. Elements must have bytes.
    #[inline]
    pub const fn index_at(self, offset: i64) -> i64 {
        (offset - self.base as i64).div_euclid(self.stride as i64)
    }

    /// How far into its element the byte at `offset` is. It must be in one.
    #[inline]
    pub const fn offset_in_element(self, offset: usize) -> usize {
        (offset - self.base as usize) % self.stride as usize
    }

    /// The fewest elements that take at least this many bytes. Elements must have bytes.
    #[inline]
    pub const fn count_for(self, bytes: u32) -> u32 {
        bytes.div_ceil(self.stride)
    }

    /// An element's offset, from its index.
    pub const fn offset_terms(self) -> Terms {
        Terms { scale: self.stride, displacement: self.base }
    }

    /// An array's size before [`ArrayLayout::SIZE_MASK`] is applied, from its length.
    #[inline(always)]
    pub const fn size_terms(self) -> Terms {
        Terms { scale: self.stride, displacement: self.base + (OBJECT_ALIGNMENT - 1) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formulas_agree() {
        for (element_bytes, alignment, first) in [(1, 1, 12), (3, 1, 12), (12, 4, 12), (8, 8, 16), (24, 8, 16)] {
            let layout = ArrayLayout::new(element_bytes, alignment);
            let Terms { scale, displacement } = layout.offset_terms();
            assert_eq!(layout.offset(0), first);
            assert_eq!(layout.index_at(first as i64 - 1), -1);
            for index in 0..20 {
                let last_byte = layout.offset(index + 1) - 1;
                assert_eq!(layout.offset(index), (index * scale + displacement) as usize);
                assert_eq!(layout.size(index), layout.extent(index).end.next_multiple_of(8));
                assert_eq!(layout.index_at(last_byte as i64), i64::from(index));
                assert_eq!(layout.offset_in_element(last_byte), element_bytes as usize - 1);
                assert_eq!(layout.count_for(index * element_bytes + 1), index + 1);
            }
        }
    }
}
