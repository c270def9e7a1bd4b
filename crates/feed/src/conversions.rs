//! A conversion as the API and webhooks show it.

use firn_core::conversion::Conversion;
use firn_core::{Code, Id, Link, UnixMillis};
use firn_directory::Directory;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = Conversion)]
pub struct ConversionView {
    id: String,
    external_id: String,
    name: String,
    /// In minor units, before refunds.
    #[schema(required)]
    amount: Option<u64>,
    #[schema(required)]
    currency: Option<String>,
    /// How much of `amount` was given back.
    refunded: u64,
    created_at: UnixMillis,
    /// Reports count it at this time.
    clicked_at: UnixMillis,
    link_id: Id,
    domain: String,
    /// `null` once the link was purged, or has moved to another workspace.
    #[schema(required)]
    code: Option<Code>,
    variant: String,
}

impl ConversionView {
    pub fn new(directory: &Directory, conversion: Conversion, link: Option<Link>) -> Self {
        Self {
            refunded: conversion.refunded(),
            code: link
                .filter(|link| link.workspace == conversion.workspace)
                .map(|link| link.shown_code().clone()),
            id: conversion.id,
            external_id: conversion.external_id,
            name: conversion.name,
            amount: conversion.money.as_ref().map(|money| money.amount),
            currency: conversion.money.map(|money| money.currency),
            created_at: conversion.created_at,
            clicked_at: conversion.click.clicked_at,
            link_id: conversion.click.link,
            domain: directory.domain_name(&conversion.click.domain).into(),
            variant: conversion.click.variant,
        }
    }
}
