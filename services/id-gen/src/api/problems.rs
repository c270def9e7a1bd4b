//! The one table from the operations' errors to statuses and codes.

use std::io;

use actix_web::http::StatusCode;
use firn_api::Problem;
use firn_import::FileError;

use crate::audit::AuditError;
use crate::blocks::BlockError;
use crate::dead_links::CheckError;
use crate::domains::DomainError;
use crate::error::{Failure, Fault, Invalid};
use crate::ids::desk::IdsError;
use crate::import::ImportError;
use crate::keys::KeyError;
use crate::links::LinkError;
use crate::people::{PeopleError, SignOnError};
use crate::shares::ShareError;
use crate::tags::TagError;
use crate::webhooks::WebhookError;

impl From<Invalid> for Problem {
    fn from(Invalid { field, cause, fault }: Invalid) -> Self {
        Self::invalid(field, cause).with_code(match fault {
            Fault::Value => "invalid_value",
            Fault::Url => "invalid_url",
            Fault::UrlTooLong => "url_too_long",
            Fault::Scheme => "scheme_not_allowed",
            Fault::BlockedHost => "blocked_host",
            Fault::Loop => "self_link",
            Fault::UnknownDomain => "unknown_domain",
        })
    }
}

impl From<Failure> for Problem {
    fn from(error: Failure) -> Self {
        let detail = error.to_string();
        match error {
            Failure::Store(error) => error.into(),
            Failure::NoTurn(error) => error.into(),
            Failure::NotMinted(error) => {
                error.wait.into_iter().fold(Self::unavailable(error.reason, detail), Self::retry_after)
            }
            Failure::Busy(_) => Self::unavailable("busy", detail),
            Failure::NoFreeCode => Self::unavailable("no_free_code", detail),
            Failure::Internal(cause) => Self::internal(&*cause),
        }
    }
}

impl From<LinkError> for Problem {
    fn from(error: LinkError) -> Self {
        let detail = error.to_string();
        match error {
            LinkError::NotFound(_) => Self::not_found(detail),
            LinkError::CodeTaken(_)
            | LinkError::CodeOfDeletedLink(_)
            | LinkError::CodeOfRemovedAlias(_)
            | LinkError::CodeOfAnother(_) => Self::conflict("code_taken", detail).in_field("code"),
            LinkError::Purging => Self::conflict("purging", detail),
            LinkError::OtherWorkspace => Self::forbidden("other_workspace", detail).in_field("workspace"),
            LinkError::Changed => {
                Self::new(StatusCode::PRECONDITION_FAILED, "changed_meanwhile", detail).in_field("If-Match")
            }
            LinkError::BadIdempotencyKey(_) => Self::invalid("Idempotency-Key", detail),
            LinkError::IdempotencyKeyReused => {
                Self::invalid("Idempotency-Key", detail).with_code("idempotency_key_reused")
            }
            LinkError::Denied(denied) => denied.into(),
            LinkError::Invalid(invalid) => invalid.into(),
            LinkError::Failed(failure) => failure.into(),
        }
    }
}

impl From<DomainError> for Problem {
    fn from(error: DomainError) -> Self {
        let detail = error.to_string();
        match error {
            DomainError::NotFound(_) => Self::not_found(detail),
            DomainError::Exists(_) => Self::conflict("domain_exists", detail).in_field("name"),
            DomainError::IsDefault => Self::conflict("default_domain", detail),
            DomainError::UpgradeUnfinished => Self::conflict("upgrade_unfinished", detail),
            DomainError::TooMany => Self::conflict("limit_reached", detail),
            DomainError::Denied(denied) => denied.into(),
            DomainError::Invalid(invalid) => invalid.into(),
            DomainError::Failed(failure) => failure.into(),
        }
    }
}

impl From<TagError> for Problem {
    fn from(error: TagError) -> Self {
        let detail = error.to_string();
        match error {
            TagError::NotFound(_) => Self::not_found(detail),
            TagError::Exists => Self::conflict("tag_exists", detail).in_field("name"),
            TagError::Lapsed(lapsed) => lapsed.into(),
            TagError::Link(error) => error.into(),
            TagError::Denied(denied) => denied.into(),
            TagError::Invalid(invalid) => invalid.into(),
            TagError::Failed(failure) => failure.into(),
        }
    }
}

impl From<KeyError> for Problem {
    fn from(error: KeyError) -> Self {
        let detail = error.to_string();
        match error {
            KeyError::NotFound(_) => Self::not_found(detail),
            KeyError::SecretInUse => Self::conflict("secret_in_use", detail).in_field("secret"),
            KeyError::TooManyImports(wait) => Self::rate_limited(detail, wait),
            KeyError::UpgradeUnfinished => Self::conflict("upgrade_unfinished", detail),
            KeyError::Denied(denied) => denied.into(),
            KeyError::Invalid(invalid) => invalid.into(),
            KeyError::Failed(failure) => failure.into(),
        }
    }
}

impl From<BlockError> for Problem {
    fn from(error: BlockError) -> Self {
        let detail = error.to_string();
        match error {
            BlockError::NotFound(_) => Self::not_found(detail),
            BlockError::Exists(_) => Self::conflict("host_blocked", detail).in_field("name"),
            BlockError::TooManyLists(_) => Self::conflict("limit_reached", detail),
            BlockError::UpgradeUnfinished => Self::conflict("upgrade_unfinished", detail),
            BlockError::Denied(denied) => denied.into(),
            BlockError::Invalid(invalid) => invalid.into(),
            BlockError::Failed(failure) => failure.into(),
        }
    }
}

impl From<PeopleError> for Problem {
    fn from(error: PeopleError) -> Self {
        let detail = error.to_string();
        match error {
            PeopleError::NotFound(_) => Self::not_found(detail),
            PeopleError::WorkspaceExists(_) => Self::conflict("workspace_exists", detail).in_field("name"),
            PeopleError::IsMember(_) => Self::conflict("member_exists", detail).in_field("email"),
            PeopleError::LastAdmin => Self::conflict("last_admin", detail),
            PeopleError::RoleFromGroups(_) => Self::conflict("role_from_groups", detail).in_field("role"),
            PeopleError::UsesSingleSignOn => Self::conflict("single_sign_on", detail),
            PeopleError::HasTotp => Self::conflict("totp_is_on", detail),
            PeopleError::UpgradeUnfinished => Self::conflict("upgrade_unfinished", detail),
            PeopleError::InOtherWorkspaces => Self::forbidden("other_workspace", detail),
            PeopleError::PasswordsAreOff => Self::forbidden("passwords_off", detail),
            PeopleError::BadToken => Self::invalid("token", detail).with_code("invalid_token"),
            PeopleError::WrongPassword => Self::unauthorized("wrong_password", detail).in_field("password"),
            PeopleError::TotpNeeded => Self::unauthorized("totp_required", detail).in_field("totp"),
            PeopleError::WrongTotp => Self::unauthorized("wrong_totp", detail).in_field("totp"),
            PeopleError::TooMany(_, wait) => Self::rate_limited(detail, wait),
            PeopleError::SignOn(error) => error.into(),
            PeopleError::Link(error) => error.into(),
            PeopleError::Denied(denied) => denied.into(),
            PeopleError::Invalid(invalid) => invalid.into(),
            PeopleError::Failed(failure) => failure.into(),
        }
    }
}

impl From<SignOnError> for Problem {
    fn from(error: SignOnError) -> Self {
        let detail = error.to_string();
        match &error {
            SignOnError::Off => Self::not_found(detail),
            SignOnError::Stale => Self::new(StatusCode::BAD_REQUEST, "sign_on_stale", detail),
            SignOnError::Refused(_) => Self::forbidden("sign_on_refused", detail),
            SignOnError::NoRole => Self::forbidden("no_role", detail),
            SignOnError::TooManyGroups => Self::forbidden("too_many_groups", detail),
            // Not 502, which a gateway takes to mean that another replica should be tried.
            SignOnError::Provider(cause) => Self::unavailable("provider_failed", detail).logging(&**cause),
        }
    }
}

impl From<WebhookError> for Problem {
    fn from(error: WebhookError) -> Self {
        let detail = error.to_string();
        match error {
            WebhookError::NotFound(_) | WebhookError::NoDelivery(_) => Self::not_found(detail),
            WebhookError::TooMany => Self::conflict("limit_reached", detail),
            WebhookError::UpgradeUnfinished => Self::conflict("upgrade_unfinished", detail),
            WebhookError::Denied(denied) => denied.into(),
            WebhookError::Invalid(invalid) => invalid.into(),
            WebhookError::Failed(failure) => failure.into(),
        }
    }
}

impl From<ShareError> for Problem {
    fn from(error: ShareError) -> Self {
        let detail = error.to_string();
        match error {
            ShareError::NotFound(_) => Self::not_found(detail),
            ShareError::WrongPassword => Self::unauthorized("wrong_password", detail).in_field("password"),
            ShareError::TooManyGuesses(wait) => Self::rate_limited(detail, wait),
            ShareError::SignIn(error) => error.into(),
            ShareError::Link(error) => error.into(),
            ShareError::Denied(denied) => denied.into(),
            ShareError::Invalid(invalid) => invalid.into(),
            ShareError::Failed(failure) => failure.into(),
        }
    }
}

impl From<CheckError> for Problem {
    fn from(error: CheckError) -> Self {
        let detail = error.to_string();
        match error {
            CheckError::Off => Self::conflict("checks_off", detail),
            CheckError::Exempt => Self::conflict("not_checked", detail),
            CheckError::Link(error) => error.into(),
        }
    }
}

impl From<AuditError> for Problem {
    fn from(error: AuditError) -> Self {
        match error {
            AuditError::Denied(denied) => denied.into(),
            AuditError::Failed(failure) => failure.into(),
        }
    }
}

impl From<IdsError> for Problem {
    fn from(error: IdsError) -> Self {
        match error {
            IdsError::Denied(denied) => denied.into(),
            IdsError::Invalid(invalid) => invalid.into(),
            IdsError::Failed(failure) => failure.into(),
        }
    }
}

impl From<ImportError> for Problem {
    fn from(error: ImportError) -> Self {
        let detail = error.to_string();
        match error {
            ImportError::DomainDenied { domain, denied } => Self::from(denied).in_field(&domain),
            ImportError::CannotRegister(_) => Self::forbidden("missing_scope", detail),
            ImportError::Interrupted => Self::unavailable("interrupted", detail),
            ImportError::File(FileError::Malformed(cause)) => Self::malformed(cause).in_field("body"),
            ImportError::File(FileError::Unclear { option, cause }) => {
                Self::invalid(option, cause).with_code("unclear_file")
            }
            ImportError::File(FileError::RowTooLong(_)) => Self::too_large(detail).in_field("body"),
            ImportError::File(FileError::Io(error)) => no_room(error),
            ImportError::File(error @ FileError::Stopped) => Self::internal(&error),
            ImportError::Lapsed(lapsed) => lapsed.into(),
            ImportError::Link(error) => error.into(),
            ImportError::Failed(failure) => failure.into(),
        }
    }
}

pub(super) fn no_room(error: io::Error) -> Problem {
    let detail = format!("the server cannot keep the file on its disk while it reads it ({})", error.kind());
    Problem::unavailable("no_room", detail).logging(&error)
}
