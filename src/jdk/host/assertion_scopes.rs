//! Which classes check their `assert` statements: `-ea`, `-da` and their kin.

use crate::runtime::Class;

#[derive(Default)]
pub struct Assertions {
    pub in_system_classes: bool,
    pub in_user_classes: bool,
    pub classes: Vec<(String, bool)>,
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    /// `scope` is a class, a package followed by `...`, or empty for all of the user's classes.
    pub fn set(&mut self, scope: &str, is_enabled: bool) {
        match scope.strip_suffix("...") {
            Some(package) => self.packages.push((package.to_owned(), is_enabled)),
            None if scope.is_empty() => self.in_user_classes = is_enabled,
            None => self.classes.push((scope.to_owned(), is_enabled)),
        }
    }

    /// The narrowest scope decides, and of equal ones the last.
    pub fn apply_to(&self, class: &'static Class) -> bool {
        let default = if class.loader.is_boot() { self.in_system_classes } else { self.in_user_classes };
        if self.classes.is_empty() && self.packages.is_empty() {
            return default;
        }
        let last = |list: &[(String, bool)], name: &str| list.iter().rfind(|row| row.0 == name).map(|row| row.1);
        let package = class.package().replace('/', ".");
        let mut packages = std::iter::successors(Some(&*package), |package| Some(package.rsplit_once('.')?.0));
        let by_class = last(&self.classes, &class.to_string());
        by_class.or_else(|| packages.find_map(|package| last(&self.packages, package))).unwrap_or(default)
    }
}
