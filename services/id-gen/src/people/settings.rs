//! How people sign in.

use std::str::FromStr;
use std::time::Duration;

use firn_core::Workspace;
use firn_core::workspace::Role;
use firn_runtime::settings::duration;
use url::Url;

const SESSION_LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);
const SCOPES: &str = "openid email profile";
const GROUPS_CLAIM: &str = "groups";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "People and single sign-on")]
#[non_exhaustive]
pub struct PeopleSettings {
    /// How long a person stays signed in
    #[arg(long, value_name = "DURATION", default_value = "14d", value_parser = duration)]
    pub session_lifetime: Duration,

    /// Lets people sign in only by single sign-on. Keys go on working
    #[arg(long)]
    pub no_passwords: bool,

    /// The OpenID Connect provider, such as https://id.example.com/realms/company [default: no single sign-on]
    #[arg(long, value_name = "URL", value_parser = issuer)]
    pub oidc_issuer: Option<Url>,

    /// Firn's client ID at that provider
    #[arg(long, value_name = "ID")]
    pub oidc_client_id: Option<String>,

    /// Firn's client secret at that provider [default: none, as for a public client]
    #[arg(long, value_name = "SECRET")]
    pub oidc_client_secret: Option<String>,

    /// The scopes to ask for, with spaces or commas between
    #[arg(long, value_name = "SCOPES", default_value = SCOPES)]
    pub oidc_scopes: String,

    /// The claim that lists a person's groups. Dots lead into a nested one
    #[arg(long, value_name = "CLAIM", default_value = GROUPS_CLAIM)]
    pub oidc_groups_claim: String,

    /// Gives a group a role at each sign-in. The group * is everyone. Repeat it, or put commas between rules
    #[arg(long, value_name = "GROUP=WORKSPACE:ROLE")]
    pub(crate) oidc_role: Vec<RoleRules>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RoleRules(Vec<RoleRule>);

#[derive(Debug, Clone, PartialEq)]
struct RoleRule {
    group: String,
    workspace: Workspace,
    role: Role,
}

impl Default for PeopleSettings {
    fn default() -> Self {
        Self {
            session_lifetime: SESSION_LIFETIME,
            no_passwords: false,
            oidc_issuer: None,
            oidc_client_id: None,
            oidc_client_secret: None,
            oidc_scopes: SCOPES.into(),
            oidc_groups_claim: GROUPS_CLAIM.into(),
            oidc_role: Vec::new(),
        }
    }
}

impl PeopleSettings {
    /// What is wrong between these settings.
    pub fn problems(&self) -> Vec<String> {
        let needs_issuer = self.no_passwords || self.oidc_client_id.is_some() || !self.oidc_role.is_empty();
        let problems = [
            (
                needs_issuer && self.oidc_issuer.is_none(),
                "--oidc-issuer (FIRN_OIDC_ISSUER): --no-passwords and the other --oidc settings need this",
            ),
            (
                self.oidc_issuer.is_some() && self.oidc_client_id.is_none(),
                "--oidc-client-id (FIRN_OIDC_CLIENT_ID): --oidc-issuer needs this",
            ),
            (
                self.session_lifetime.is_zero(),
                "--session-lifetime (FIRN_SESSION_LIFETIME): it cannot be zero",
            ),
        ];
        problems.into_iter().filter(|(is_wrong, _)| *is_wrong).map(|(_, problem)| problem.into()).collect()
    }

    /// The highest role that the rules give in each workspace, in the order of the rules.
    pub(super) fn roles_for(&self, groups: &[String]) -> Vec<(Workspace, Role)> {
        // Keycloak names a group by its path.
        let fits = |rule: &&RoleRule| {
            rule.group == "*"
                || groups
                    .iter()
                    .any(|group| *group == rule.group || group.strip_prefix('/') == Some(&rule.group))
        };
        let mut roles: Vec<(Workspace, Role)> = Vec::new();
        for rule in self.oidc_role.iter().flat_map(|rules| &rules.0).filter(fits) {
            match roles.iter_mut().find(|(workspace, _)| *workspace == rule.workspace) {
                Some((_, role)) => *role = rule.role.max(*role),
                None => roles.push((rule.workspace.clone(), rule.role)),
            }
        }
        roles
    }
}

impl FromStr for RoleRules {
    type Err = &'static str;

    /// A comma ends a rule only after a role, since a group such as `cn=sales,dc=example` holds commas too.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut rules, mut start) = (Vec::new(), 0);
        for end in text.match_indices([',', '\n']).map(|(at, _)| at).chain([text.len()]) {
            let part = text[start..end].trim();
            if part.is_empty() || RoleRule::read(part).map(|rule| rules.push(rule)).is_some() {
                start = text.len().min(end + 1);
            } else if part.rsplit_once('=').is_some_and(|(_, target)| target.contains(':')) {
                break;
            }
        }
        let shape =
            "expected rules such as marketing=sales:editor, where a role is viewer, author, editor or admin";
        (start == text.len() && !rules.is_empty()).then_some(Self(rules)).ok_or(shape)
    }
}

impl RoleRule {
    fn read(text: &str) -> Option<Self> {
        let (group, target) = text.rsplit_once('=').filter(|(group, _)| !group.is_empty())?;
        let (workspace, role) = target.split_once(':')?;
        Some(Self {
            group: group.trim().into(),
            workspace: workspace.parse().ok()?,
            role: role.parse().ok()?,
        })
    }
}

fn issuer(text: &str) -> Result<Url, &'static str> {
    let text = text.trim().trim_end_matches("/.well-known/openid-configuration");
    let url =
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
    url.ok_or("expected a URL such as https://id.example.com/realms/company")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_get_their_highest_role_in_each_workspace() {
        let rules = "*=default:viewer, cn=sales,dc=example=sales:author\n leads=sales:admin,other=hr:admin,";
        let settings =
            PeopleSettings { oidc_role: vec![rules.parse().unwrap()], ..PeopleSettings::default() };
        let roles = |groups: &[&str]| {
            let roles = settings.roles_for(&Vec::from_iter(groups.iter().map(|&group| group.into())));
            Vec::from_iter(roles.iter().map(|(workspace, role)| format!("{workspace}:{role}"))).join(" ")
        };
        assert_eq!(roles(&[]), "default:viewer");
        assert_eq!(roles(&["cn=sales,dc=example"]), "default:viewer sales:author");
        assert_eq!(roles(&["/leads", "cn=sales,dc=example", "/nested/other"]), "default:viewer sales:admin");
    }

    #[test]
    fn a_mistyped_rule_is_refused_and_never_becomes_part_of_the_next() {
        for text in
            ["", "sales:admin", "a=sales", "a=sales:boss", "a=sales:boss,b=sales:admin", "=sales:admin"]
        {
            assert!(text.parse::<RoleRules>().is_err(), "{text}");
        }
    }
}
