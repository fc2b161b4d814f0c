//! The JDK on this machine, and what the process has been asked to do with it.

pub mod assertion_scopes;
pub mod c_library;
pub mod exit;
pub mod flags;
pub mod image;
pub mod installation;
pub mod locate;
pub mod request;
pub mod static_field;
