# CGI's escaping, which is all that Ruby 4.0 keeps of it.

class CGI
  module Escape
    ENTITIES = {"&" => "&amp;", "<" => "&lt;", ">" => "&gt;", '"' => "&quot;", "'" => "&#39;"}.freeze
    private_constant :ENTITIES

    def escapeHTML(text) = String.new(text).gsub(/[&<>"']/, ENTITIES)

    def unescapeHTML(text)
      String.new(text).gsub(/&(?:amp|lt|gt|quot|apos|#\d+|#[xX]\h+);/) do |entity|
        next entity == "&apos;" ? "'" : ENTITIES.key(entity) unless entity[1] == "#"
        code = entity.match?(/x/i) ? entity[3..].hex : entity[2..].to_i
        code < 0x110000 ? [code].pack("U") : entity
      end
    end

    def escapeURIComponent(text) = text.b.gsub(/[^\w.~-]/n) { format("%%%02X", it.ord) }.force_encoding(text.encoding)
    def unescapeURIComponent(text) = text.b.gsub(/%\h\h/n) { it[1..].hex.chr }.force_encoding(Encoding::UTF_8)
    def escape(text) = escapeURIComponent(text).gsub("%20", "+")
    def unescape(text) = unescapeURIComponent(text.tr("+", " "))

    alias escape_html escapeHTML
    alias unescape_html unescapeHTML
    alias escape_uri_component escapeURIComponent
    alias unescape_uri_component unescapeURIComponent
  end

  extend Escape
end
