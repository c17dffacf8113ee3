-- Runs once, on an empty volume. Neither mekiki nor Temporal is a superuser, or can open the other's data.
\getenv mekiki_password MEKIKI_DATABASE_PASSWORD
\getenv temporal_password TEMPORAL_DATABASE_PASSWORD

create role mekiki login password :'mekiki_password';
create role temporal login password :'temporal_password';

create database mekiki owner mekiki;
create database temporal owner temporal;
create database temporal_visibility owner temporal;
revoke all on database mekiki, temporal, temporal_visibility from public;

-- Only a superuser may install pgvector.
\connect mekiki
create extension vector;
