//! The natives of class loaders and modules.

pub mod assertions;
pub mod boot_loader;
pub mod class_loading;
pub mod modules;
