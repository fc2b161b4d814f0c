//! Reading, writing and making objects: arrays, strings, boxes and the places that hold values.

pub mod array;
pub mod incomplete;
pub mod leaves;
pub mod notice;
pub mod null_refusal;
pub mod strings;
pub mod variable;
pub mod wrappers;
