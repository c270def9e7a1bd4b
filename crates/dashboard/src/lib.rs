//! The web app at `/app`, embedded in the program.

pub fn routes(_routes: &mut actix_web::web::ServiceConfig) {}
