# Prints, for each file named on standard input, one line of JSON: its outline as Prism reads it, or null if Prism rejects it.
# prism_comparison.py says what an outline is, and makes the same from our tree.
require "json"
require "prism"

include Prism

def unwrap(node)
  loop do
    plain_begin = node.is_a?(BeginNode) && !(node.rescue_clause || node.ensure_clause)
    inner = if node.is_a?(ParenthesesNode) then node.body
            elsif plain_begin then node.statements
            elsif node.is_a?(StatementsNode) && node.body.size == 1 then node.body[0]
            elsif node.is_a?(ImplicitNode) then node.value
            else return node
            end
    return nil unless inner
    node = inner
  end
end

def text_parts(node)
  return [node.unescaped.unpack1("H*")] if node.is_a?(StringNode)
  node.is_a?(InterpolatedStringNode) ? node.parts.flat_map { text_parts(_1) } : ["#"]
end

def assignment?(node)
  node.is_a?(CallNode) ? node.attribute_write? : node.type.end_with?("write_node") && !node.is_a?(MatchWriteNode)
end

def shape(node)
  node = unwrap(node)
  return "nil" if node.nil?
  return "assign" if assignment?(node)
  case node
  when NilNode, TrueNode, FalseNode, SelfNode then node.slice
  when CallNode then "call #{node.name}"
  when SuperNode, ForwardingSuperNode then "call super"
  when YieldNode then "call yield"
  when LocalVariableReadNode then "local #{node.name}"
  when ItLocalVariableReadNode then "local %it"
  when InstanceVariableReadNode, ClassVariableReadNode, GlobalVariableReadNode, BackReferenceReadNode then node.name.to_s
  when ConstantReadNode, ConstantPathNode then "constant #{node.name}"
  when SourceEncodingNode then "constant"
  when IntegerNode then "integer #{node.value.to_s(16)}"
  when SourceLineNode then "integer #{node.location.start_line.to_s(16)}"
  when FloatNode then "float #{[node.value].pack("G").unpack1("H*")}"
  when SymbolNode then "symbol #{node.unescaped.unpack1("H*")}"
  when StringNode, InterpolatedStringNode then "string #{text_parts(node).join}"
  when SourceFileNode then "string "
  when AndNode then "&&"
  when OrNode then "||"
  when SplatNode then "* #{node.expression ? shape(node.expression) : "local *"}"
  when ArrayNode then "array"
  when HashNode, KeywordHashNode then "hash"
  when RescueModifierNode then "rescue"
  when BeginNode then node.ensure_clause ? "other" : "rescue"
  when DefinedNode then "defined"
  when ReturnNode, BreakNode, NextNode, RedoNode, RetryNode then "jump"
  else "other"
  end
end

def operands(node)
  left = unwrap(node.left)
  [*(left.class == node.class ? operands(left) : [shape(left)]), shape(node.right)]
end

def call_entry(node, name, line)
  receiver = node.respond_to?(:receiver) && node.receiver ? shape(node.receiver) : "-"
  block = node.respond_to?(:block) && node.block
  arguments = node.respond_to?(:arguments) && node.arguments&.arguments || []
  block = :forwarded if arguments.last.is_a?(ForwardingArgumentsNode)
  shapes = arguments.flat_map { _1.is_a?(ForwardingArgumentsNode) ? ["* local *", "hash"] : shape(_1) }
  [line, name, receiver, *shapes, block ? (block.is_a?(BlockNode) ? "{}" : "&") : "-"]
end

def entry(node, parent)
  line = node.location.start_line
  return [line, "assign", shape(node.is_a?(CallNode) ? node.arguments.arguments.last : node.value)] if assignment?(node)
  case node
  when CallNode then call_entry(node, node.name.to_s, (node.message_loc || node.location).start_line)
  when SuperNode, ForwardingSuperNode then call_entry(node, "super", line)
  when YieldNode then call_entry(node, "yield", line)
  when AndNode, OrNode
    [shape(node), *operands(node)] unless parent.class == node.class && unwrap(parent.left).equal?(node)
  when ArrayNode then ["array", *node.elements.map { shape(_1) }] if node.opening
  when HashNode, KeywordHashNode
    ["hash", *node.elements.flat_map { _1.is_a?(AssocNode) ? [shape(_1.key), shape(_1.value)] : "**" }]
  when RangeNode then ["range", shape(node.left), shape(node.right)]
  when DefinedNode then ["defined", shape(node.value)]
  when DefNode then [line, "def", node.name.to_s]
  end
end

def outline(root)
  entries = []
  pending = [[root, nil]]
  while (node, parent = pending.pop)
    entries << entry(node, parent)
    pending.concat(node.compact_child_nodes.map { [_1, unwrap(node).equal?(node) ? node : parent] })
  end
  entries.compact.map { _1.join(" | ").scrub }
end

$stdin.each_line(chomp: true) do |path|
  result = Prism.parse(File.binread(path).force_encoding("UTF-8"))
  puts JSON.generate(result.success? ? outline(result.value) : nil)
end
