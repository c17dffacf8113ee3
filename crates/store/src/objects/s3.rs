//! S3 as object store, and as the home of originals that are only referenced.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::meta::region::RegionProviderChain;
use aws_sdk_s3::Client;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    Credentials, IdentityCache, Region, RequestChecksumCalculation, ResponseChecksumValidation,
    SharedHttpClient,
};
use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::primitives::DateTime;
use aws_sdk_s3::types::{CompletedMultipartUpload, CompletedPart};
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::{Bytes, BytesMut};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use md5::{Digest, Md5};
use mekiki_domain::access::BucketFolder;
use mekiki_domain::upload::Place;
use tokio_util::io::ReaderStream;

use super::s3_errors::{Failure, of_own, of_reference, other_region, outage, status, unavailable};
use super::s3_signing::Signing;
use super::{ByteStream, ObjectError, READ_CHUNK, Result};

/// Above S3's least of 5 MiB. Its 10,000 parts then hold far more than the largest file allowed.
const PART_BYTES: usize = 8 << 20;
const CONCURRENT_DELETES: usize = 16;

#[derive(Clone)]
pub struct S3Config {
    pub bucket: String,
    /// The folder within the bucket that is mekiki's own.
    pub prefix: String,
    /// For servers other than AWS's.
    pub endpoint: Option<String>,
    /// Where clients reach that server, if not at `endpoint`.
    pub public_endpoint: Option<String>,
    /// The key's id and secret. Without them, the AWS SDK looks in its usual places.
    pub credentials: Option<(String, String)>,
}

pub struct S3 {
    client: Client,
    presigner: Client,
    signing: Signing,
    /// For source buckets that have turned out to lie in another region.
    elsewhere: Mutex<HashMap<String, Client>>,
    bucket: String,
    prefix: String,
}

pub struct PresignedPut {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub expires_at: Timestamp,
}

impl S3 {
    pub async fn connect(config: S3Config) -> Self {
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(5))
            .read_timeout(Duration::from_secs(300));
        let mut loader = aws_config::from_env().http_client(http_client()).timeout_config(timeouts.build());
        // Other servers need no region, and the SDK would ask the instance metadata service for one.
        if config.endpoint.is_some() {
            let named = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new());
            loader = loader.region(named.or_else(Region::new("us-east-1")));
        }
        if let Some((id, secret)) = config.credentials {
            loader = loader.credentials_provider(Credentials::new(id, secret, None, None, "mekiki"));
        }
        let shared = loader.load().await;
        let client = |endpoint: Option<String>| {
            // Not every S3 server understands the checksum trailers that the SDK sends by default.
            let mut builder = aws_sdk_s3::config::Builder::from(&shared)
                .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
                .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
            if let Some(endpoint) = endpoint {
                builder = builder.endpoint_url(endpoint).force_path_style(true);
            }
            Client::from_conf(builder.build())
        };
        Self {
            client: client(config.endpoint.clone()),
            presigner: client(config.public_endpoint.or(config.endpoint)),
            signing: Signing::new(shared.credentials_provider()),
            elsewhere: Mutex::default(),
            bucket: config.bucket,
            prefix: format!("{}/", config.prefix.trim_matches('/')),
        }
    }

    /// What mekiki stores itself, which no upload may reference.
    pub fn own_folder(&self) -> BucketFolder {
        BucketFolder(format!("{}/{}", self.bucket, self.prefix))
    }

    /// The place and size of someone else's object, as it is now.
    pub async fn describe(&self, bucket: &str, key: &str) -> Result<(Place, u64)> {
        let head = match self
            .in_region_of(bucket, |client| client.head_object().bucket(bucket).key(key).send())
            .await
        {
            // The answer to a HEAD has no body, and so no code that says whose fault this is.
            Err(error) if matches!(status(&error), Some(301 | 400 | 403 | 405)) => {
                let get =
                    |client: Client| client.get_object().bucket(bucket).key(key).range("bytes=0-0").send();
                let fault = self.in_region_of(bucket, get).await.map_or_else(of_reference, |_| outage(error));
                return Err(self.unless_own_fault(fault).await);
            }
            head => head.map_err(of_reference)?,
        };
        let etag = head.e_tag.unwrap_or_default();
        Ok((
            Place::Bucket { bucket: bucket.into(), key: key.into(), etag },
            head.content_length.unwrap_or(0) as u64,
        ))
    }

    /// The signature covers `size`, so the address takes no larger object. It lasts for `lifetime`, or until
    /// the credentials end.
    pub async fn presign_put(
        &self,
        key: &str,
        size: u64,
        md5: Option<String>,
        lifetime: Duration,
    ) -> Result<PresignedPut> {
        let (credentials, now) = (self.signing.credentials().await?, Timestamp::now());
        let left = credentials.expiry().map_or(Ok(lifetime), |end| end.duration_since(SystemTime::from(now)));
        let left = left.map_err(|_| ObjectError::Unavailable("the credentials have expired".to_owned()))?;
        // The signature has whole seconds.
        let (start, lifetime) = (
            now - Duration::from_nanos(now.subsec_nanosecond() as u64),
            Duration::from_secs(left.min(lifetime).as_secs()),
        );
        let config = PresigningConfig::builder()
            .start_time(start.into())
            .expires_in(lifetime)
            .build()
            .map_err(unavailable)?;
        let put = self.presigner.put_object().bucket(&self.bucket).key(self.full(key));
        let put = put.content_length(size as i64).set_content_md5(md5).customize();
        let put = put.config_override(
            aws_sdk_s3::Config::builder()
                .credentials_provider(credentials)
                .identity_cache(IdentityCache::no_cache()),
        );
        let request = put.presigned(config).await.map_err(unavailable)?;
        let headers = request.headers().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Ok(PresignedPut { url: request.uri().to_owned(), headers, expires_at: start + lifetime })
    }

    pub(crate) async fn copy(&self, from: &str, to: &str) -> Result<()> {
        let source = format!("{}/{}", self.bucket, self.full(from));
        let copy = self.client.copy_object().copy_source(source).bucket(&self.bucket).key(self.full(to));
        copy.send().await.map(drop).map_err(of_own)
    }

    pub(super) async fn put(&self, key: &str, bytes: Bytes) -> Result<()> {
        let put = self.client.put_object().bucket(&self.bucket).key(self.full(key));
        put.content_md5(content_md5(&bytes)).body(bytes.into()).send().await.map(drop).map_err(outage)
    }

    pub(super) async fn put_stream(&self, key: &str, body: BoxStream<'_, Result<Bytes>>) -> Result<()> {
        let mut body = body.fuse().boxed();
        let first = next_part(&mut body).await?;
        if first.len() < PART_BYTES {
            return self.put(key, first).await;
        }
        let key = self.full(key);
        let begun = self.client.create_multipart_upload().bucket(&self.bucket).key(&key).send().await;
        let id = begun.map_err(outage)?.upload_id.unwrap_or_default();
        let outcome = self.put_parts(&key, &id, first, body).await;
        if outcome.is_err() {
            // The sweep does this later if it fails now.
            self.abort(&key, &id).await.ok();
        }
        outcome
    }

    pub(super) async fn get(&self, key: &str) -> Result<Bytes> {
        let object =
            self.client.get_object().bucket(&self.bucket).key(self.full(key)).send().await.map_err(of_own)?;
        Ok(object.body.collect().await.map_err(unavailable)?.into_bytes())
    }

    pub(super) async fn size(&self, key: &str) -> Result<u64> {
        let head = self
            .client
            .head_object()
            .bucket(&self.bucket)
            .key(self.full(key))
            .send()
            .await
            .map_err(of_own)?;
        Ok(head.content_length.unwrap_or(0) as u64)
    }

    pub(super) async fn read(&self, place: &Place, range: Option<Range<u64>>) -> Result<ByteStream> {
        let range = range.map(|range| format!("bytes={}-{}", range.start, range.end - 1));
        let get = |client: &Client| client.get_object().set_range(range.clone());
        let object = match place {
            Place::Store { key } => {
                get(&self.client).bucket(&self.bucket).key(self.full(key)).send().await.map_err(of_own)?
            }
            Place::Bucket { bucket, key, etag } => {
                // Not `If-Match`, which some servers also fail for an object that is missing.
                let object = self.in_region_of(bucket, |client| get(&client).bucket(bucket).key(key).send());
                let object = match object.await.map_err(of_reference) {
                    Ok(object) => object,
                    Err(fault) => return Err(self.unless_own_fault(fault).await),
                };
                if object.e_tag().unwrap_or_default() != etag {
                    return Err(ObjectError::Changed);
                }
                object
            }
            Place::File { .. } => return Err(ObjectError::Missing),
        };
        Ok(ReaderStream::with_capacity(object.body.into_async_read(), READ_CHUNK).boxed())
    }

    pub(super) async fn delete(&self, key: &str) -> Result<()> {
        let delete = self.client.delete_object().bucket(&self.bucket).key(self.full(key));
        delete.send().await.map(drop).map_err(outage)
    }

    pub(super) async fn delete_prefix(&self, prefix: &str) -> Result<()> {
        let keys = self.keys_older_than(prefix, Timestamp::MAX).await?;
        // One key that cannot go must not keep the others.
        let deleted = futures::stream::iter(keys).map(|key| async move { self.delete(&key).await });
        deleted
            .buffer_unordered(CONCURRENT_DELETES)
            .fold(Ok(()), |all, one| async move { all.and(one) })
            .await
    }

    pub(super) async fn keys_older_than(&self, prefix: &str, cutoff: Timestamp) -> Result<Vec<String>> {
        let listing = self.client.list_objects_v2().bucket(&self.bucket).prefix(self.full(prefix));
        let (mut pages, mut keys) = (listing.into_paginator().send(), Vec::new());
        while let Some(page) = pages.try_next().await.map_err(outage)? {
            let old = page.contents().iter().filter(|object| is_before(object.last_modified(), cutoff));
            keys.extend(old.filter_map(|object| Some(object.key()?.strip_prefix(&self.prefix)?.to_owned())));
        }
        Ok(keys)
    }

    /// One page of a thousand at each call.
    pub(super) async fn abandon_writes(&self, prefix: &str, cutoff: Timestamp) -> Result<()> {
        let listing = self.client.list_multipart_uploads().bucket(&self.bucket).prefix(self.full(prefix));
        for upload in listing.send().await.map_err(outage)?.uploads() {
            let (Some(key), Some(id)) = (upload.key(), upload.upload_id()) else { continue };
            let begun = match upload.initiated {
                Some(begun) => Some(begun),
                // SeaweedFS does not say when an upload began, but dates its parts.
                None => {
                    let parts =
                        self.client.list_parts().bucket(&self.bucket).key(key).upload_id(id).max_parts(1);
                    parts.send().await.map_err(outage)?.parts().first().and_then(|part| part.last_modified)
                }
            };
            if is_before(begun.as_ref(), cutoff) {
                self.abort(key, id).await?;
            }
        }
        Ok(())
    }

    /// Garage denies a wrong key in the same words as one object. Then it also denies mekiki its own folder.
    async fn unless_own_fault(&self, fault: ObjectError) -> ObjectError {
        let ObjectError::Denied = fault else { return fault };
        let listing = self.client.list_objects_v2().bucket(&self.bucket).prefix(&self.prefix).max_keys(1);
        listing.send().await.map_or_else(outage, |_| fault)
    }

    /// The SDK follows no redirect, so this asks again in the region that S3 names, and remembers it.
    async fn in_region_of<T, E, F>(
        &self,
        bucket: &str,
        call: impl Fn(Client) -> F,
    ) -> std::result::Result<T, Failure<E>>
    where
        F: Future<Output = std::result::Result<T, Failure<E>>>,
    {
        let elsewhere = || self.elsewhere.lock().unwrap_or_else(PoisonError::into_inner);
        let client = elsewhere().get(bucket).unwrap_or(&self.client).clone();
        let outcome = call(client.clone()).await;
        let named =
            outcome.as_ref().err().and_then(other_region).map(|region| Region::new(region.to_owned()));
        let Some(region) = named.filter(|region| Some(region) != client.config().region()) else {
            return outcome;
        };
        let client = Client::from_conf(client.config().to_builder().region(region).build());
        elsewhere().insert(bucket.to_owned(), client.clone());
        call(client).await
    }

    async fn put_parts(
        &self,
        key: &str,
        id: &str,
        first: Bytes,
        mut body: BoxStream<'_, Result<Bytes>>,
    ) -> Result<()> {
        let (mut part, mut parts) = (first, Vec::new());
        while !part.is_empty() {
            let number = parts.len() as i32 + 1;
            let put =
                self.client.upload_part().bucket(&self.bucket).key(key).upload_id(id).part_number(number);
            let etag =
                put.content_md5(content_md5(&part)).body(part.into()).send().await.map_err(outage)?.e_tag;
            parts.push(CompletedPart::builder().part_number(number).set_e_tag(etag).build());
            part = next_part(&mut body).await?;
        }
        let parts = CompletedMultipartUpload::builder().set_parts(Some(parts)).build();
        let complete = self.client.complete_multipart_upload().bucket(&self.bucket).key(key).upload_id(id);
        complete.multipart_upload(parts).send().await.map(drop).map_err(outage)
    }

    async fn abort(&self, key: &str, id: &str) -> Result<()> {
        let abort = self.client.abort_multipart_upload().bucket(&self.bucket).key(key).upload_id(id);
        abort.send().await.map(drop).map_err(outage)
    }

    fn full(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }
}

/// Exactly one part's worth is not needed: S3 only asks that all but the last are large enough.
async fn next_part(body: &mut BoxStream<'_, Result<Bytes>>) -> Result<Bytes> {
    let mut part = BytesMut::new();
    while part.len() < PART_BYTES
        && let Some(chunk) = body.try_next().await?
    {
        part.extend_from_slice(&chunk);
    }
    Ok(part.freeze())
}

fn is_before(time: Option<&DateTime>, cutoff: Timestamp) -> bool {
    time.is_some_and(|time| time.secs() < cutoff.as_second())
}

/// A bucket with Object Lock takes no write without a checksum, and every S3 server knows this one.
fn content_md5(bytes: &[u8]) -> String {
    BASE64.encode(Md5::digest(bytes))
}

/// As the SDK's default client, which reads `HTTPS_PROXY` and `NO_PROXY`, but with the TLS that mekiki has anyway.
fn http_client() -> SharedHttpClient {
    aws_smithy_http_client::Builder::new().build_with_connector_fn(|settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).build()
    })
}
