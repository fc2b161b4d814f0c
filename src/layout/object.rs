//! Leaves in memory: objects, static fields and elements.

use smallvec::SmallVec;

use super::{Form, Scalar};

/// Bytes before the first field of an object.
pub const HEADER_SIZE: u32 = 8;
/// Every object starts at a multiple of this, and its size is one.
pub const OBJECT_ALIGNMENT: u32 = 8;

/// A primitive or a reference in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub scalar: Scalar,
    pub offset: u32,
}

/// Where one field is: a leaf for each of its slots.
pub type Place = SmallVec<[Leaf; 2]>;

/// Gives each scalar an offset from `start` on, and returns the end. It always takes the widest scalar that is aligned
/// where it stands, so padding arises only while none is; scalars of one size keep their order.
pub(super) fn pack(start: u32, scalars: impl Iterator<Item = Scalar>) -> (Vec<Leaf>, u32) {
    const SIZES: [u32; 4] = [8, 4, 2, 1];
    let mut leaves: Vec<Leaf> = scalars.map(|scalar| Leaf { scalar, offset: 0 }).collect();
    let mut cursors = [0; SIZES.len()];
    let mut end = start;
    let mut left = leaves.len();
    while left > 0 {
        let next = SIZES.iter().zip(&mut cursors).filter(|(size, _)| end.is_multiple_of(**size)).find_map(
            |(&size, cursor)| {
                let found = (*cursor..leaves.len()).find(|&index| leaves[index].scalar.size() == size);
                *cursor = found.map_or(leaves.len(), |index| index + 1);
                found
            },
        );
        match next {
            Some(index) => {
                leaves[index].offset = end;
                end += leaves[index].scalar.size();
                left -= 1;
            }
            None => end += 1,
        }
    }
    (leaves, end)
}

/// The fields that one class adds to an object. Static fields are laid out as an object of their own.
#[derive(Debug)]
pub struct ObjectLayout {
    /// One for each field, in the order given.
    pub places: Vec<Place>,
    /// Where a subclass goes on.
    pub end: u32,
}

impl ObjectLayout {
    /// `start` is the superclass's `end`, or [`HEADER_SIZE`].
    pub fn new(start: u32, fields: &[Form]) -> ObjectLayout {
        let (leaves, end) = pack(start, fields.iter().flat_map(|form| form.scalars()));
        let mut leaves = leaves.into_iter();
        ObjectLayout { places: fields.iter().map(|form| leaves.by_ref().take(form.width()).collect()).collect(), end }
    }

    pub fn size(&self) -> u32 {
        self.end.next_multiple_of(OBJECT_ALIGNMENT)
    }

    pub fn references(&self) -> impl Iterator<Item = u32> {
        self.places.iter().flatten().filter(|leaf| leaf.scalar == Scalar::Ref).map(|leaf| leaf.offset)
    }
}

impl Form {
    /// The leaves of one array element, from its start.
    pub fn element_place(self) -> Place {
        match self {
            Form::Scalar(scalar) => smallvec::smallvec![Leaf { scalar, offset: 0 }],
            Form::Flat(value) => Place::from_slice(&value.leaves),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::layout::{ClassWord, MAX_LEAVES, TooLarge, ValueLayout};

    fn value(fields: &[Form]) -> Result<&'static ValueLayout, TooLarge> {
        let layout = ValueLayout::new("V", ClassWord::OF_NO_CLASS, false, fields.iter().map(|&form| ("f", "", form)))?;
        Ok(Box::leak(Box::new(layout)))
    }

    fn forms() -> impl Strategy<Value = Vec<Form>> {
        let scalars = [Scalar::Boolean, Scalar::Short, Scalar::Int, Scalar::Double, Scalar::Ref];
        let form = prop::sample::select(scalars.to_vec()).prop_map(Form::Scalar).prop_recursive(3, 40, 5, |inner| {
            prop::collection::vec(inner, 0..5).prop_map(|fields| Form::Flat(value(&fields).unwrap()))
        });
        prop::collection::vec(form, 0..8)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn leaves_are_aligned_and_apart(start in 8..24u32, fields in forms()) {
            let layout = ObjectLayout::new(start, &fields);
            let mut leaves: Vec<Leaf> = layout.places.iter().flatten().copied().collect();
            prop_assert!(leaves.iter().map(|leaf| leaf.scalar).eq(fields.iter().flat_map(|form| form.scalars())));
            leaves.sort_by_key(|leaf| leaf.offset);
            let mut free = start;
            for leaf in &leaves {
                prop_assert!(leaf.offset >= free && leaf.offset.is_multiple_of(leaf.scalar.size()));
                free = leaf.offset + leaf.scalar.size();
            }
            prop_assert_eq!(layout.end, free);
        }

        #[test]
        fn size_is_the_sum_of_the_leaves_rounded_up(fields in forms()) {
            let sizes = fields.iter().flat_map(|form| form.scalars()).map(Scalar::size);
            let expected = sizes.clone().sum::<u32>().next_multiple_of(sizes.max().unwrap_or(1));
            prop_assert_eq!(value(&fields).unwrap().size, expected);
        }

        #[test]
        fn a_box_is_a_header_and_an_element(fields in forms()) {
            let in_box = ObjectLayout::new(HEADER_SIZE, &fields).places.into_iter().flatten().map(|leaf| leaf.offset);
            prop_assert!(in_box.eq(value(&fields).unwrap().leaves.iter().map(|leaf| HEADER_SIZE + leaf.offset)));
        }
    }

    #[test]
    fn doubling_is_refused_just_past_the_limit() {
        let mut form = Form::Scalar(Scalar::Byte);
        while let Ok(doubled) = value(&[form, form]) {
            form = Form::Flat(doubled);
        }
        assert_eq!(form.width(), MAX_LEAVES);
    }
}
