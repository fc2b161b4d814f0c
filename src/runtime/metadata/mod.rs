//! What the VM keeps about classes and their members, and how long.

pub mod arena;
pub mod assumption;
pub mod blueprint;
pub mod body;
pub mod class;
pub mod field;
pub mod intrinsic;
pub mod lookup;
pub mod method;
pub mod native;
pub mod profile;
pub mod subtyping;
pub mod unload;
