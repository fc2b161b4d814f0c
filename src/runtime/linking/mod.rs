//! From a symbolic reference to the member that it means, and to the method that a call runs.

pub mod access;
pub mod adapter;
pub mod constants;
pub mod dispatch;
pub mod link;
pub mod resolve;
