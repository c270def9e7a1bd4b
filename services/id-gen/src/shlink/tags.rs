//! Tags.

use std::cmp::Reverse;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use firn_api::Problem;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::refusal::Refusal;
use super::{Answer, Call, summary};
use crate::compatible::Whose;
use crate::links::LinkFilter;
use crate::tags::TagError;

const MAX_TAGS: usize = 100_000;
/// Each takes a report and a count of its links.
const MAX_WITH_FIGURES: usize = 2000;
const READS: usize = 4;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Renaming {
    old_name: String,
    new_name: String,
}

impl Call<'_> {
    pub(super) async fn list_tags(&self, with_figures: bool) -> Answer {
        let (paging, order) = (self.query.paging(None)?, self.query.get("orderBy").unwrap_or("tag"));
        let (field, descending) = (order.split('-').next().unwrap_or_default(), order.ends_with("-DESC"));
        let figure = match field {
            "tag" => None,
            "shortUrlsCount" if with_figures => Some("/shortUrlsCount"),
            "visits" if with_figures => Some("/visitsSummary/total"),
            "nonBotVisits" if with_figures => Some("/visitsSummary/nonBots"),
            _ => return Err(Problem::invalid("orderBy", "tags cannot be ordered by that here").into()),
        };
        let mut names = self.service.operations.tags.list(&self.actor, "", MAX_TAGS + 1).await?;
        if names.len() > MAX_TAGS {
            return Err(Problem::invalid("page", format!("Firn lists at most {MAX_TAGS} tags here")).into());
        }
        let wanted = self.query.get("searchTerm").unwrap_or_default().to_lowercase();
        names.retain(|name| name.to_lowercase().contains(&wanted));
        if descending {
            names.reverse();
        }
        let data = match figure {
            None if with_figures => self.with_figures(paging.of(&names)).await?,
            None => paging.of(&names).iter().map(|name| json!(name)).collect(),
            Some(figure) => {
                let (mut all, of) =
                    (self.with_figures(&names).await?, |tag: &Value| tag.pointer(figure)?.as_u64());
                if descending {
                    all.sort_by_key(|tag| Reverse(of(tag)))
                } else {
                    all.sort_by_key(of)
                }
                paging.of(&all).to_vec()
            }
        };
        Ok(HttpResponse::Ok().json(json!({ "tags": paging.page(data, names.len()) })))
    }

    pub(super) async fn tag_visits(&self, tag: &str) -> Answer {
        if !self.service.operations.tags.exists(&self.actor, tag).await? {
            return Err(refusal(TagError::NotFound(tag.into()), tag));
        }
        self.visits(Whose::Tag(tag)).await
    }

    pub(super) async fn rename_tag(&self, Renaming { old_name, new_name }: Renaming) -> Answer {
        let renamed = self.service.operations.tags.rename(&self.actor, &old_name, &new_name).await;
        renamed
            .map_err(|error| refusal(error, &old_name).with("oldName", old_name).with("newName", new_name))?;
        Ok(HttpResponse::NoContent().finish())
    }

    /// As in Shlink, one that does not exist is no error.
    pub(super) async fn delete_tags(&self) -> Answer {
        for tag in self.query.all("tags") {
            match self.service.operations.tags.remove(&self.actor, tag).await {
                Ok(()) | Err(TagError::NotFound(_)) => {}
                Err(error) => return Err(refusal(error, tag)),
            }
        }
        Ok(HttpResponse::NoContent().finish())
    }

    async fn with_figures(&self, names: &[String]) -> Result<Vec<Value>, Problem> {
        if names.len() > MAX_WITH_FIGURES {
            let cause = format!(
                "Firn gives the figures of at most {MAX_WITH_FIGURES} tags at once; ask by pages, in order of name"
            );
            return Err(Problem::invalid("itemsPerPage", cause));
        }
        let figures = async |tag: &String| {
            let links = self
                .service
                .count(&self.actor, LinkFilter { tag: Some(tag.clone()), ..LinkFilter::default() })
                .await?;
            let clicks = self.service.total(&self.actor, Whose::Tag(tag)).await?;
            Ok(json!({ "tag": tag, "shortUrlsCount": links, "visitsSummary": summary(clicks) }))
        };
        stream::iter(names).map(figures).buffered(READS).try_collect().await
    }
}

fn refusal(error: TagError, tag: &str) -> Refusal {
    match error {
        TagError::Denied(denied) => {
            Refusal::new(StatusCode::FORBIDDEN, "forbidden-tag-operation", denied.to_string())
        }
        error => Refusal::about("tag", "tag", tag, error),
    }
}
